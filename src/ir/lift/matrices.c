#include "ir/lift/matrices.h"

#include "ir/elements.h"
#include "ir/lift.h"

enum { MAX_DWORDS = 32 };

bool wj_has_silicon_numerics;

static wj_summation model_of(const wj_target_facts *facts, wj_matrix shape) {
    bool is_radeon = facts->wmma;
    if (!is_radeon && (shape.sparse || shape.layout == WJ_LAYOUT_DOTS))
        return WJ_SUM_FUSED;
    if (facts->inverts_products)
        return WJ_SUM_INVERTED;
    if (facts->sums_dwords)
        return WJ_SUM_DWORDS;
    if (facts->truncates_products)
        return WJ_SUM_TRUNCATED;
    if (facts->sums_in_pairs)
        return WJ_SUM_PAIRS;
    return facts->sums_exactly ? WJ_SUM_EXACT : WJ_SUM_FUSED;
}

wj_matrix wj_with_summation(const wj_lifter *l, wj_matrix shape, wj_element sum) {
    bool is_narrow = wj_element_format_of(shape.element).fraction &&
                     shape.element != WJ_ELEMENT_F32 && shape.element != WJ_ELEMENT_F64;
    if (wj_has_silicon_numerics && is_narrow)
        shape.summation = model_of(l->facts, shape);
    if (!shape.summation)
        return shape;
    shape.sum_element = sum;
    shape.clamp = sum == WJ_ELEMENT_F16 && l->mode & WJ_MODE_FP16_OVERFLOW;
    return shape;
}

wj_value wj_read_matrix(wj_lifter *l, const wj_operand *operand) {
    if (operand->kind != WJ_OPERAND_CONSTANT)
        return wj_read_raw(l, operand);
    wj_value whole = wj_ir_constant(l->ir, operand->type == WJ_DATA_F64 ? 2 : 1, operand->value);
    while (wj_ir_dwords(l->ir, whole) < operand->dwords)
        whole = wj_op2(l, WJ_OP_PACK, whole, whole);
    return whole;
}

wj_value wj_change_signs(wj_lifter *l, wj_value matrix, uint64_t cleared, uint64_t flipped) {
    if (!cleared && !flipped)
        return matrix;
    wj_value dwords[MAX_DWORDS] = {WJ_NONE};
    unsigned count = wj_ir_dwords(l->ir, matrix);
    for (unsigned i = 0; i < count; i++) {
        unsigned shift = (cleared | flipped) >> 32 ? i % 2 * 32 : 0;
        wj_value kept = wj_op_k(l, WJ_OP_AND, wj_dword(l, matrix, i), ~(cleared >> shift));
        dwords[i] = wj_op_k(l, WJ_OP_XOR, kept, flipped >> shift);
    }
    return wj_ir_join_all(l->ir, dwords, count);
}

wj_value wj_move_b_lanes(wj_lifter *l, wj_value b) {
    // The group of 16 lanes that each group reads.
    static const uint8_t groups[8][4] = {{0, 1, 2, 3}, {0, 1, 0, 1}, {2, 3, 2, 3}, {1, 2, 3, 0},
                                         {0, 0, 0, 0}, {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3}};
    wj_take(l, WJ_BLGP);
    if (!l->in->matrix.blgp)
        return b;
    wj_lane_table sources;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        sources.lane[lane] = (uint8_t)(16 * groups[l->in->matrix.blgp][lane / 16] + lane % 16);
    wj_value dwords[MAX_DWORDS] = {WJ_NONE}, source = wj_ir_lane_constant(l->ir, &sources);
    for (unsigned i = 0; i < wj_ir_dwords(l->ir, b); i++)
        dwords[i] = wj_op2(l, WJ_OP_GATHER_LANES, wj_dword(l, b, i), source);
    return wj_ir_join_all(l->ir, dwords, wj_ir_dwords(l->ir, b));
}
