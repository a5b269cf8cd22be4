// The MFMA shapes that gfx90a has. tiles.c has the later ones.
#include "ir/lift/matrices.h"
#include "util/util.h"

#define SHAPE(size, depth, element) ((size) | (depth) << 8 | WJ_ELEMENT_##element << 16)

static wj_value multiply(wj_lifter *l, const wj_value *s, uint32_t shape) {
    const wj_instruction *in = l->in;
    wj_matrix matrix = {.size = wj_field(shape, 0, 8),
                        .depth = wj_field(shape, 8, 8),
                        .element = wj_field(shape, 16, 8),
                        .b_element = wj_field(shape, 16, 8)};
    bool doubles = matrix.element == WJ_ELEMENT_F64;
    matrix.blocks = (in->dst[0].dwords >> doubles) * l->lanes / (matrix.size * matrix.size);
    matrix.flush = l->facts->flushes_16_bit_products &&
                   (matrix.element == WJ_ELEMENT_F16 || matrix.element == WJ_ELEMENT_BF16);
    if (!doubles) {
        // The manuals leave a broadcast to more blocks than there are undefined.
        if (1U << in->matrix.cbsz > matrix.blocks || in->matrix.abid >> in->matrix.cbsz)
            return wj_unsupported(l);
        matrix.cbsz = in->matrix.cbsz;
        matrix.abid = in->matrix.abid;
        matrix.blgp = in->matrix.blgp;
    }
    wj_take(l, WJ_CBSZ | WJ_ABID | (doubles ? 0 : WJ_BLGP)); // f64 ignores the first two.
    wj_value inputs[WJ_MAX_SOURCES] = {WJ_NONE};
    for (unsigned i = 0; i < 3; i++) {
        wj_take(l, wj_signs_of(in, &in->src[i]));
        uint64_t negated = in->src[i].neg; // Only f64 can be.
        inputs[i] = wj_change_signs(l, wj_read_matrix(l, &in->src[i]), 0, negated << 63);
    }
    l->mask = wj_ir_bool(l->ir, true); // EXEC is ignored.
    return wj_ir_matrix(l->ir, wj_with_summation(l, matrix, WJ_ELEMENT_F32), inputs);
}

const wj_meaning wj_matrix_meanings[] = {
    {WJ_V_MFMA_F32_32X32X1F32, multiply, SHAPE(32, 1, F32)},
    {WJ_V_MFMA_F32_16X16X1F32, multiply, SHAPE(16, 1, F32)},
    {WJ_V_MFMA_F32_4X4X1F32, multiply, SHAPE(4, 1, F32)},
    {WJ_V_MFMA_F32_32X32X2F32, multiply, SHAPE(32, 2, F32)},
    {WJ_V_MFMA_F32_16X16X4F32, multiply, SHAPE(16, 4, F32)},
    {WJ_V_MFMA_F32_32X32X4F16, multiply, SHAPE(32, 4, F16)},
    {WJ_V_MFMA_F32_16X16X4F16, multiply, SHAPE(16, 4, F16)},
    {WJ_V_MFMA_F32_4X4X4F16, multiply, SHAPE(4, 4, F16)},
    {WJ_V_MFMA_F32_32X32X8F16, multiply, SHAPE(32, 8, F16)},
    {WJ_V_MFMA_F32_16X16X16F16, multiply, SHAPE(16, 16, F16)},
    {WJ_V_MFMA_I32_32X32X4I8, multiply, SHAPE(32, 4, I8)},
    {WJ_V_MFMA_I32_16X16X4I8, multiply, SHAPE(16, 4, I8)},
    {WJ_V_MFMA_I32_4X4X4I8, multiply, SHAPE(4, 4, I8)},
    {WJ_V_MFMA_I32_32X32X8I8, multiply, SHAPE(32, 8, I8)},
    {WJ_V_MFMA_I32_16X16X16I8, multiply, SHAPE(16, 16, I8)},
    {WJ_V_MFMA_F32_32X32X4BF16_1K, multiply, SHAPE(32, 4, BF16)},
    {WJ_V_MFMA_F32_16X16X4BF16_1K, multiply, SHAPE(16, 4, BF16)},
    {WJ_V_MFMA_F32_4X4X4BF16_1K, multiply, SHAPE(4, 4, BF16)},
    {WJ_V_MFMA_F32_32X32X8BF16_1K, multiply, SHAPE(32, 8, BF16)},
    {WJ_V_MFMA_F32_16X16X16BF16_1K, multiply, SHAPE(16, 16, BF16)},
    {WJ_V_MFMA_F32_32X32X2BF16, multiply, SHAPE(32, 2, BF16)},
    {WJ_V_MFMA_F32_16X16X2BF16, multiply, SHAPE(16, 2, BF16)},
    {WJ_V_MFMA_F32_4X4X2BF16, multiply, SHAPE(4, 2, BF16)},
    {WJ_V_MFMA_F32_32X32X4BF16, multiply, SHAPE(32, 4, BF16)},
    {WJ_V_MFMA_F32_16X16X8BF16, multiply, SHAPE(16, 8, BF16)},
    {WJ_V_MFMA_F64_16X16X4F64, multiply, SHAPE(16, 4, F64)},
    {WJ_V_MFMA_F64_4X4X4F64, multiply, SHAPE(4, 4, F64)},
    {0},
};
