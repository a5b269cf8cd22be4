// The function around a unit's blocks.
#include "compiler/llvm/generate.h"

#include "compiler/llvm/emitter.h"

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
    e->leader = e->wave = LLVMGetParam(e->function, 0);
    e->first_item = wj_i64(e, 0);
    e->place = LLVMGetParam(e->function, 1);
    e->cohort = LLVMGetParam(e->function, 2);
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

static void find_sites(wj_emitter *e) {
    wj_llvm first = wj_load_member(e, e->place, offsetof(wj_unit_place, first_site), e->i32);
    e->sites =
        wj_offset(e, wj_load_member(e, e->cohort, offsetof(wj_cohort, sites), e->pointer),
                  wj_binary_k(e, LLVMMul, wj_resize(e, first, e->i64, false), sizeof(wj_region)));
}

// Gives what is left.
static wj_llvm spend_budget(wj_emitter *e) {
    wj_llvm budget = wj_in_wave(e, offsetof(wj_wave, budget));
    wj_llvm spent = wj_binary_k(e, LLVMMul, wj_wave_count(e), e->unit->instructions);
    wj_llvm left = wj_binary(e, LLVMSub, wj_load(e, e->i32, budget), spent);
    wj_store(e, left, budget);
    return left;
}

static void finish(wj_emitter *e, wj_llvm value) {
    if (value)
        LLVMBuildStore(e->builder, value, e->outcome_value);
    LLVMBuildStore(e->builder, wj_i64(e, value ? WJ_OUTCOME_DONE : WJ_OUTCOME_PARTED),
                   e->outcome_status);
    LLVMBuildBr(e->builder, e->miss);
}

static void stop_unless_all_repeat(wj_emitter *e, bool each_decides, LLVMBasicBlockRef stop) {
    uint32_t repeat = wj_scalar_offset(WJ_SREG_REPEAT);
    bool can_stall = wj_can_stall(&e->unit->body);
    if (!each_decides)
        wj_leave_unless(e, wj_nonzero(e, wj_load_member(e, e->wave, repeat, e->i32)), stop);
    if (!each_decides && !can_stall)
        return;
    wj_wave_loop loop = wj_open_wave_loop(e, 0);
    if (each_decides)
        wj_leave_unless(e, wj_nonzero(e, wj_load_member(e, e->wave, repeat, e->i32)), stop);
    if (can_stall) {
        wj_llvm stalled = wj_load_member(e, e->wave, offsetof(wj_wave, stalled), e->i8);
        wj_leave_unless(e, LLVMBuildIsNull(e->builder, stalled, ""), stop);
    }
    wj_close_wave_loop(e, &loop);
}

static void spread_if(wj_emitter *e, wj_llvm has_run, const wj_registers *scalars) {
    if (!wj_registers_any(scalars, 0, WJ_SCALAR_REGISTERS))
        return;
    LLVMBasicBlockRef after = wj_new_block(e);
    wj_leave_unless(e, LLVMBuildLoad2(e->builder, e->i1, has_run, ""), after);
    wj_spread_scalars(e, scalars);
    LLVMBuildBr(e->builder, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
}

// However the loop ends, it writes back what it has kept, unless nothing will read that.
static void emit_loop(wj_emitter *e, const wj_sharing *scalars) {
    const wj_unit *unit = e->unit;
    LLVMBasicBlockRef end = e->miss;
    wj_llvm has_run = wj_variable(e, e->i1), is_over = wj_variable(e, e->i1);
    LLVMBuildStore(e->builder, LLVMConstNull(e->i1), is_over);
    LLVMBuildStore(e->builder, LLVMConstNull(e->i1), has_run);
    wj_emit_block(e, &unit->enter, NULL);
    LLVMBasicBlockRef round = wj_new_block(e), stop = wj_new_block(e), done = wj_new_block(e);
    e->miss = wj_new_block(e);
    if (!wj_emit_serial(e, unit, round, done))
        LLVMBuildBr(e->builder, round);
    LLVMPositionBuilderAtEnd(e->builder, round);
    wj_registers may_differ = scalars->shared_reads;
    wj_registers_intersect(&may_differ, &scalars->own_writes);
    wj_guard_agreement(e, &may_differ);
    e->leaders_scalars = scalars->leaders;
    wj_llvm value = wj_emit_block(e, &unit->body, &unit->live_vectors);
    LLVMBuildStore(e->builder, LLVMConstAllOnes(e->i1), has_run);
    wj_llvm left = spend_budget(e);
    stop_unless_all_repeat(e, wj_registers_any(&scalars->own_writes, WJ_SREG_REPEAT, 1), stop);
    wj_branch_seldom(e, wj_test(e, left, LLVMIntSLE, wj_k(left, 0)), stop, round);

    LLVMPositionBuilderAtEnd(e->builder, stop);
    if (value && unit->final_exits)
        LLVMBuildStore(
            e->builder,
            wj_nonzero(e,
                       wj_binary_k(e, LLVMAnd,
                                   wj_binary(e, LLVMLShr, wj_i64(e, unit->final_exits), value), 1)),
            is_over);
    finish(e, value);
    LLVMPositionBuilderAtEnd(e->builder, done);
    finish(e, LLVMBuildLoad2(e->builder, e->i64, e->outcome_value, ""));
    LLVMPositionBuilderAtEnd(e->builder, e->miss);
    spread_if(e, has_run, &scalars->leaders);
    wj_leave_unless(
        e, LLVMBuildIsNull(e->builder, LLVMBuildLoad2(e->builder, e->i1, is_over, ""), ""), end);
    wj_emit_block(e, &unit->leave, NULL);
    LLVMBuildBr(e->builder, end);
}

static void emit_return(wj_emitter *e, wj_llvm value, wj_llvm status) {
    LLVMBuildAggregateRet(e->builder, (wj_llvm[]){value, status}, 2);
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
                    .unit = unit};
    declare(&e, name);
    find_sites(&e);
    LLVMBasicBlockRef end = e.miss = wj_new_block(&e);
    e.fault = wj_new_block(&e);
    wj_sharing scalars = wj_sharing_of(&unit->body);
    wj_registers unproved = scalars.shared_reads;
    wj_registers_remove(&unproved, &unit->agreed);
    wj_guard_agreement(&e, &unproved);
    if (unit->loops) {
        emit_loop(&e, &scalars);
    } else {
        wj_llvm value = wj_emit_block(&e, &unit->body, &unit->live_vectors);
        spend_budget(&e);
        finish(&e, value);
    }
    LLVMPositionBuilderAtEnd(e.builder, end);
    wj_llvm value = LLVMBuildLoad2(e.builder, e.i64, e.outcome_value, "");
    emit_return(&e, value, LLVMBuildLoad2(e.builder, e.i64, e.outcome_status, ""));
    LLVMPositionBuilderAtEnd(e.builder, e.fault);
    emit_return(&e, wj_i64(&e, 0), wj_i64(&e, WJ_OUTCOME_FAULTED));
    LLVMDisposeBuilder(e.builder);
}
