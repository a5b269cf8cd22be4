// The function around a unit's blocks.
#include "compiler/codegen/emitter.h"

static void add_attribute(wj_emitter *e, const char *name, const char *value) {
    unsigned length = (unsigned)strlen(name);
    LLVMAddAttributeAtIndex(
        e->function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
        value ? LLVMCreateStringAttribute(e->context, name, length, value, (unsigned)strlen(value))
              : LLVMCreateEnumAttribute(e->context, LLVMGetEnumAttributeKindForName(name, length),
                                        0));
}

static void declare(wj_emitter *e, const char *name) {
    LLVMTypeRef outcome =
        LLVMStructTypeInContext(e->context, (LLVMTypeRef[]){e->i64, e->i64}, 2, false);
    LLVMTypeRef parameters[] = {e->pointer, e->pointer, e->pointer};
    LLVMTypeRef type = LLVMFunctionType(outcome, parameters, WJ_COUNT(parameters), false);
    e->function = LLVMAddFunction(e->module, name, type);
    e->wave = LLVMGetParam(e->function, 0);
    e->variant = LLVMGetParam(e->function, 1);
    e->turn = LLVMGetParam(e->function, 2);
    add_attribute(e, "nounwind", NULL);
    add_attribute(e, "prefer-vector-width", "512");
    add_attribute(e, "min-legal-vector-width", "512");
    e->entry = wj_new_block(e);
    LLVMPositionBuilderAtEnd(e->builder, e->entry);
    e->outcome_value = wj_variable(e, e->i64);
    e->outcome_status = wj_variable(e, e->i64);
    LLVMBuildStore(e->builder, wj_i64(e, 0), e->outcome_value);
    LLVMBuildStore(e->builder, wj_i64(e, WJ_OUTCOME_MISSED), e->outcome_status);
}

static bool needs_pc(const wj_block *block) {
    for (unsigned i = 1; i < block->node_count; i++) {
        const wj_node *node = &block->nodes[i];
        wj_footprint memory = wj_footprint_of(node);
        if (node->op == WJ_OP_PC || node->op == WJ_OP_PROBE ||
            (memory.reads | memory.writes && !wj_is_direct(node)))
            return true;
    }
    return false;
}

static void begin(wj_emitter *e, const wj_unit *unit) {
    wj_llvm first = wj_load_member(e, e->variant, offsetof(wj_variant, first_site), e->i32);
    e->sites =
        wj_offset(e, wj_load_member(e, e->turn, offsetof(wj_turn, sites), e->pointer),
                  wj_binary_k(e, LLVMMul, wj_resize(e, first, e->i64, false), sizeof(wj_region)));
    if (needs_pc(&unit->body))
        wj_store(e, wj_load_member(e, e->variant, offsetof(wj_variant, pc), e->i64),
                 wj_in_wave(e, offsetof(wj_wave, pc)));
}

// Gives what is left.
static wj_llvm spend_budget(wj_emitter *e, uint32_t instructions) {
    wj_llvm budget = wj_in_wave(e, offsetof(wj_wave, budget));
    wj_llvm left = wj_binary_k(e, LLVMSub, wj_load(e, e->i32, budget), instructions);
    wj_store(e, left, budget);
    return left;
}

static void emit_loop(wj_emitter *e, const wj_unit *unit) {
    LLVMBasicBlockRef miss = e->miss;
    wj_emit_block(e, &unit->enter, NULL, unit->full);
    LLVMBasicBlockRef round = wj_new_block(e), stop = wj_new_block(e), done = wj_new_block(e);
    e->miss = wj_new_block(e);
    if (!wj_emit_serial(e, unit, round, done))
        LLVMBuildBr(e->builder, round);
    LLVMPositionBuilderAtEnd(e->builder, round);
    wj_llvm value = wj_emit_block(e, &unit->body, &unit->live_vectors, unit->full);
    wj_llvm repeat = wj_load(e, e->i32, wj_in_wave(e, wj_scalar_offset(WJ_SREG_REPEAT)));
    wj_llvm left = spend_budget(e, unit->instructions);
    wj_leave_unless(e, wj_nonzero(e, repeat), stop);
    if (wj_can_stall(&unit->body)) {
        wj_llvm stalled = wj_load(e, e->i8, wj_in_wave(e, offsetof(wj_wave, stalled)));
        wj_leave_unless(e, wj_nonzero(e, wj_binary_k(e, LLVMXor, stalled, 1)), stop);
    }
    wj_branch_seldom(e, wj_test(e, left, LLVMIntSLE, wj_k(left, 0)), stop, round);

    LLVMPositionBuilderAtEnd(e->builder, stop);
    LLVMBuildStore(e->builder, value, e->outcome_value);
    LLVMBuildBr(e->builder, done);
    LLVMPositionBuilderAtEnd(e->builder, done);
    LLVMBuildStore(e->builder, wj_i64(e, WJ_OUTCOME_DONE), e->outcome_status);
    LLVMBuildBr(e->builder, e->miss);
    LLVMPositionBuilderAtEnd(e->builder, e->miss);
    wj_emit_block(e, &unit->leave, NULL, unit->full);
    wj_llvm status = LLVMBuildLoad2(e->builder, e->i64, e->outcome_status, "");
    wj_leave_unless(e, LLVMBuildIsNull(e->builder, status, ""), miss);
    wj_emit_exit(e, unit, LLVMBuildLoad2(e->builder, e->i64, e->outcome_value, ""));
}

void wj_generate(LLVMModuleRef module, const char *name, const wj_unit *unit, wj_host host) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    wj_emitter e = {.module = module,
                    .context = context,
                    .builder = LLVMCreateBuilderInContext(context),
                    .i1 = LLVMInt1TypeInContext(context),
                    .i8 = LLVMInt8TypeInContext(context),
                    .i32 = LLVMInt32TypeInContext(context),
                    .i64 = LLVMInt64TypeInContext(context),
                    .pointer = LLVMPointerTypeInContext(context, 0),
                    .host = host,
                    .waves = unit->waves};
    declare(&e, name);
    begin(&e, unit);
    LLVMBasicBlockRef miss = e.miss = wj_new_block(&e);
    e.fault = wj_new_block(&e);
    if (unit->loops) {
        emit_loop(&e, unit);
    } else {
        wj_llvm value = wj_emit_block(&e, &unit->body, &unit->live_vectors, unit->full);
        spend_budget(&e, unit->instructions * WJ_MAX(unit->waves, 1));
        wj_emit_exit(&e, unit, unit->waves ? wj_i64(&e, true) : value);
    }
    LLVMPositionBuilderAtEnd(e.builder, miss);
    wj_emit_miss(&e);
    LLVMPositionBuilderAtEnd(e.builder, e.fault);
    wj_emit_return(&e, wj_i64(&e, 0), wj_i64(&e, WJ_OUTCOME_FAULTED));
    LLVMDisposeBuilder(e.builder);
}
