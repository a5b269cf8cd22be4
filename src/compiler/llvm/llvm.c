#include "compiler/llvm/emitter.h"

#include <llvm-c/Target.h>

enum { MAX_ELEMENTS = 1024, SELDOM = 1, USUAL = 2000 };

static bool is_vector(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

unsigned wj_count_of(wj_llvm vector) {
    return is_vector(LLVMTypeOf(vector)) ? LLVMGetVectorSize(LLVMTypeOf(vector)) : 1;
}

LLVMTypeRef wj_shaped(wj_llvm like, LLVMTypeRef element) {
    return is_vector(LLVMTypeOf(like)) ? LLVMVectorType(element, wj_count_of(like)) : element;
}

static LLVMTypeRef element_of(LLVMTypeRef type) {
    return is_vector(type) ? LLVMGetElementType(type) : type;
}

wj_llvm wj_k(wj_llvm like, uint64_t bits) {
    LLVMTypeRef type = element_of(LLVMTypeOf(like));
    wj_llvm elements[MAX_ELEMENTS];
    elements[0] = LLVMConstInt(type, bits & wj_low_bits(LLVMGetIntTypeWidth(type)), false);
    if (!is_vector(LLVMTypeOf(like)))
        return elements[0];
    unsigned count = wj_count_of(like);
    for (unsigned i = 1; i < count; i++)
        elements[i] = elements[0];
    return LLVMConstVector(elements, count);
}

wj_llvm wj_i64(const wj_emitter *e, uint64_t bits) {
    return LLVMConstInt(e->i64, bits, false);
}

wj_llvm wj_binary(wj_emitter *e, LLVMOpcode op, wj_llvm a, wj_llvm b) {
    if (op != LLVMAnd && op != LLVMMul && LLVMIsConstant(b) && LLVMIsNull(b))
        return a;
    return LLVMBuildBinOp(e->builder, op, a, b, "");
}

wj_llvm wj_binary_k(wj_emitter *e, LLVMOpcode op, wj_llvm a, uint64_t bits) {
    return wj_binary(e, op, a, wj_k(a, bits));
}

wj_llvm wj_test(wj_emitter *e, wj_llvm a, LLVMIntPredicate predicate, wj_llvm b) {
    return LLVMBuildICmp(e->builder, predicate, a, b, "");
}

wj_llvm wj_nonzero(wj_emitter *e, wj_llvm a) {
    return LLVMBuildIsNotNull(e->builder, a, "");
}

static unsigned bits_in(const wj_emitter *e, LLVMTypeRef type) {
    return (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(e->module), type);
}

static bool clears_bits(wj_llvm value) {
    LLVMOpcode op = LLVMGetInstructionOpcode(value);
    return op == LLVMAnd || op == LLVMShl || op == LLVMLShr;
}

// LLVM makes a vpternlog of what takes some bits from one vector and the rest from another. If it
// then adds a mask and an operand in memory, versions 19 to 22 mix up the operands of its table.
static wj_llvm apart_from_mask(wj_emitter *e, wj_llvm value) {
    wj_llvm source = LLVMIsABitCastInst(value) ? LLVMGetOperand(value, 0) : value;
    LLVMOpcode op = LLVMGetInstructionOpcode(source);
    bool may_select_bits = op == LLVMOr || op == LLVMXor ||
                           (op == LLVMAdd && clears_bits(LLVMGetOperand(source, 0)) &&
                            clears_bits(LLVMGetOperand(source, 1)));
    bool has_masks = e->host.lanes == 16 && bits_in(e, LLVMTypeOf(value)) == 512;
    return may_select_bits && has_masks ? wj_opaque(e, value) : value;
}

wj_llvm wj_choose(wj_emitter *e, wj_llvm when, wj_llvm a, wj_llvm b) {
    a = apart_from_mask(e, a);
    b = apart_from_mask(e, b);
    return LLVMBuildSelect(e->builder, when, a, b, "");
}

wj_llvm wj_resize(wj_emitter *e, wj_llvm value, LLVMTypeRef element, bool is_signed) {
    return LLVMBuildIntCast2(e->builder, value, wj_shaped(value, element), is_signed, "");
}

wj_llvm wj_pair_of(wj_emitter *e, wj_llvm low, wj_llvm high) {
    wj_llvm shifted = wj_binary_k(e, LLVMShl, wj_resize(e, high, e->i64, false), 32);
    return wj_binary(e, LLVMOr, wj_resize(e, low, e->i64, false), shifted);
}

wj_llvm wj_recast(wj_emitter *e, wj_llvm value, LLVMTypeRef element) {
    unsigned count = bits_in(e, LLVMTypeOf(value)) / bits_in(e, element);
    return LLVMBuildBitCast(e->builder, value, LLVMVectorType(element, count), "");
}

wj_llvm wj_splat(wj_emitter *e, wj_llvm scalar, unsigned count) {
    wj_llvm none = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), count));
    wj_llvm first = LLVMBuildInsertElement(e->builder, none, scalar, wj_i64(e, 0), "");
    return LLVMBuildShuffleVector(e->builder, first, none,
                                  LLVMConstNull(LLVMVectorType(e->i32, count)), "");
}

wj_llvm wj_numbers(const wj_emitter *e, const uint32_t *numbers, unsigned count) {
    wj_llvm elements[MAX_ELEMENTS];
    for (unsigned i = 0; i < count; i++)
        elements[i] = LLVMConstInt(e->i32, numbers[i], false);
    return LLVMConstVector(elements, count);
}

wj_llvm wj_shuffle(wj_emitter *e, wj_llvm a, wj_llvm b, const uint32_t *indexes, unsigned count) {
    return LLVMBuildShuffleVector(e->builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                  wj_numbers(e, indexes, count), "");
}

wj_llvm wj_slice(wj_emitter *e, wj_llvm vector, unsigned first, unsigned count, unsigned stride) {
    uint32_t indexes[MAX_ELEMENTS];
    for (unsigned i = 0; i < count; i++)
        indexes[i] = first + i * stride;
    return wj_shuffle(e, vector, NULL, indexes, count);
}

// NOLINTNEXTLINE(misc-no-recursion): halves the count each time.
wj_llvm wj_concatenate(wj_emitter *e, const wj_llvm *vectors, unsigned count) {
    if (count == 1)
        return vectors[0];
    unsigned half = 1U << (31 - __builtin_clz(count - 1));
    wj_llvm low = wj_concatenate(e, vectors, half);
    wj_llvm high = wj_concatenate(e, vectors + half, count - half);
    uint32_t indexes[MAX_ELEMENTS];
    unsigned size = wj_count_of(low);
    if (wj_count_of(high) < size) { // The result has a power of two of them, so repeat some.
        for (unsigned i = 0; i < size; i++)
            indexes[i] = i % wj_count_of(high);
        high = wj_shuffle(e, high, NULL, indexes, size);
    }
    for (unsigned i = 0; i < 2 * size; i++)
        indexes[i] = i;
    return wj_shuffle(e, low, high, indexes, 2 * size);
}

static wj_llvm call_overloaded(wj_emitter *e, const char *name, LLVMTypeRef *types,
                               unsigned type_count, wj_llvm *arguments, unsigned count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    wj_llvm function = LLVMGetIntrinsicDeclaration(e->module, id, types,
                                                   LLVMIntrinsicIsOverloaded(id) ? type_count : 0);
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, arguments, count,
                          "");
}

wj_llvm wj_intrinsic(wj_emitter *e, const char *name, wj_llvm *arguments, unsigned count) {
    return call_overloaded(e, name, &(LLVMTypeRef){LLVMTypeOf(arguments[0])}, 1, arguments, count);
}

wj_llvm wj_assembly(wj_emitter *e, const char *text, const char *constraints, LLVMTypeRef result,
                    wj_llvm *arguments, unsigned count) {
    static const char *const pure[] = {"memory", "nounwind", "willreturn"};
    LLVMTypeRef types[WJ_MAX_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    wj_llvm function = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                        false, false, LLVMInlineAsmDialectATT, false);
    wj_llvm call = LLVMBuildCall2(e->builder, type, function, arguments, count, "");
    for (unsigned i = 0; i < WJ_COUNT(pure); i++) {
        unsigned kind = LLVMGetEnumAttributeKindForName(pure[i], strlen(pure[i]));
        LLVMAddCallSiteAttribute(call, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                 LLVMCreateEnumAttribute(e->context, kind, 0));
    }
    return call;
}

wj_llvm wj_opaque(wj_emitter *e, wj_llvm vector) {
    return wj_assembly(e, "", "=v,0", LLVMTypeOf(vector), &vector, 1);
}

wj_llvm wj_offset(wj_emitter *e, wj_llvm pointer, wj_llvm bytes) {
    if (LLVMIsConstant(bytes) && LLVMIsNull(bytes))
        return pointer;
    return LLVMBuildGEP2(e->builder, e->i8, pointer, &bytes, 1, "");
}

wj_llvm wj_in_wave(wj_emitter *e, uint32_t offset) {
    return wj_offset(e, e->wave, wj_i64(e, offset));
}

wj_llvm wj_member(wj_emitter *e, wj_llvm record, size_t offset) {
    return wj_offset(e, record, wj_i64(e, offset));
}

wj_llvm wj_load(wj_emitter *e, LLVMTypeRef type, wj_llvm pointer) {
    wj_llvm value = LLVMBuildLoad2(e->builder, type, pointer, "");
    LLVMSetAlignment(value, 1);
    return value;
}

wj_llvm wj_load_member(wj_emitter *e, wj_llvm record, size_t offset, LLVMTypeRef type) {
    return wj_load(e, type, wj_member(e, record, offset));
}

void wj_store(wj_emitter *e, wj_llvm value, wj_llvm pointer) {
    LLVMSetAlignment(LLVMBuildStore(e->builder, value, pointer), 1);
}

void wj_store_in_order(wj_emitter *e, wj_llvm value, wj_llvm pointer) {
    wj_store(e, value, pointer);
    LLVMSetVolatile(LLVMGetLastInstruction(LLVMGetInsertBlock(e->builder)), true);
}

void wj_store_masked(wj_emitter *e, wj_llvm value, wj_llvm pointer, wj_llvm mask) {
    // It cannot be volatile, so fences that make no code keep it in its place among stores.
    LLVMBuildFence(e->builder, LLVMAtomicOrderingRelease, true, "");
    call_overloaded(e, "llvm.masked.store", (LLVMTypeRef[]){LLVMTypeOf(value), e->pointer}, 2,
                    (wj_llvm[]){value, pointer, LLVMConstInt(e->i32, 1, false), mask}, 4);
    LLVMBuildFence(e->builder, LLVMAtomicOrderingRelease, true, "");
}

void wj_prefetch(wj_emitter *e, wj_llvm pointer) {
    wj_llvm for_reading = LLVMConstInt(e->i32, 0, false), nearest = LLVMConstInt(e->i32, 3, false);
    wj_intrinsic(e, "llvm.prefetch", (wj_llvm[]){pointer, for_reading, nearest, wj_k(nearest, 1)},
                 4);
}

wj_llvm wj_variable(wj_emitter *e, LLVMTypeRef type) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    LLVMPositionBuilder(e->builder, e->entry, LLVMGetFirstInstruction(e->entry));
    wj_llvm variable = LLVMBuildAlloca(e->builder, type, "");
    LLVMPositionBuilderAtEnd(e->builder, here);
    return variable;
}

wj_llvm wj_data(wj_emitter *e, const void *bytes, size_t size) {
    wj_llvm constant = LLVMConstStringInContext2(e->context, bytes, size, true);
    for (wj_llvm old = LLVMGetFirstGlobal(e->module); old; old = LLVMGetNextGlobal(old))
        if (LLVMGetInitializer(old) == constant)
            return old;
    wj_llvm global = LLVMAddGlobal(e->module, LLVMTypeOf(constant), "");
    LLVMSetInitializer(global, constant);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, (unsigned)WJ_MIN(size, 64));
    return global;
}

LLVMBasicBlockRef wj_new_block(wj_emitter *e) {
    return LLVMAppendBasicBlockInContext(e->context, e->function, "");
}

static void branch(wj_emitter *e, wj_llvm when, LLVMBasicBlockRef yes, LLVMBasicBlockRef no,
                   bool usually) {
    static const char name[] = "branch_weights";
    LLVMMetadataRef weights[] = {
        LLVMMDStringInContext2(e->context, name, sizeof name - 1),
        LLVMValueAsMetadata(LLVMConstInt(e->i32, usually ? USUAL : SELDOM, false)),
        LLVMValueAsMetadata(LLVMConstInt(e->i32, usually ? SELDOM : USUAL, false)),
    };
    LLVMMetadataRef list = LLVMMDNodeInContext2(e->context, weights, WJ_COUNT(weights));
    LLVMSetMetadata(LLVMBuildCondBr(e->builder, when, yes, no),
                    LLVMGetMDKindIDInContext(e->context, "prof", 4),
                    LLVMMetadataAsValue(e->context, list));
}

void wj_branch_seldom(wj_emitter *e, wj_llvm when, LLVMBasicBlockRef seldom,
                      LLVMBasicBlockRef usual) {
    branch(e, when, seldom, usual, false);
}

void wj_leave_unless(wj_emitter *e, wj_llvm holds, LLVMBasicBlockRef otherwise) {
    LLVMBasicBlockRef next = wj_new_block(e);
    branch(e, holds, next, otherwise, true);
    LLVMPositionBuilderAtEnd(e->builder, next);
}
