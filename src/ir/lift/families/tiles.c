// Matrix instructions with one block, from gfx942 on: MFMA, SMFMAC, WMMA and SWMMAC.
#include "ir/lift/integers.h"
#include "ir/lift/matrices.h"
#include "ir/lift/small_floats.h"
#include "util/util.h"

enum { SPARSE = 1 << 28, CHOSEN_FORMATS = 1 << 29, MAX_DWORDS = 8 };
#define SHAPE(sum, size, depth, a, b)                                                              \
    ((size) | (depth) << 8 | WJ_ELEMENT_##a << 16 | WJ_ELEMENT_##b << 20 | SUM_##sum << 24)
enum {
    SUM_F32 = WJ_ELEMENT_F32,
    SUM_I32 = WJ_ELEMENT_F32, // Neither needs converting.
    SUM_F16 = WJ_ELEMENT_F16,
    SUM_BF16 = WJ_ELEMENT_BF16,
};

static wj_element element_of(wj_lifter *l, const wj_operand *input, wj_element named) {
    wj_take(l, wj_selection_of(l->in, input));
    if (input->sext && (named == WJ_ELEMENT_U8 || named == WJ_ELEMENT_U4))
        return named == WJ_ELEMENT_U8 ? WJ_ELEMENT_I8 : WJ_ELEMENT_I4;
    return wj_native_element(l, named);
}

static uint32_t signs_of(wj_lifter *l, const wj_operand *input, wj_element element) {
    if (wj_element_format_of(element).width != 16)
        return 0;
    wj_take(l, wj_signs_of(l->in, input));
    return (uint32_t)input->neg << 15 | (uint32_t)input->neg_hi << 31;
}

// B's signs go by the place of a product, not by the half that a sparse A chooses. So they may as
// well be A's.
static void read_inputs(wj_lifter *l, wj_matrix matrix, wj_value *inputs) {
    const wj_operand *a = &l->in->src[0], *b = &l->in->src[1];
    uint32_t signs = signs_of(l, a, matrix.element) ^ signs_of(l, b, matrix.b_element);
    inputs[0] = wj_change_signs(l, wj_read_matrix(l, a), 0, signs);
    inputs[1] = wj_read_matrix(l, b);
}

// An inline float takes the format of the sums, and an inline integer gives its low bits.
static wj_value constant_sum(wj_lifter *l, uint32_t constant, wj_element element) {
    wj_value bits = wj_ir_constant(l->ir, 1, constant);
    if ((int32_t)constant == (int8_t)constant)
        return wj_item(l, bits, 0, 16);
    if (element == WJ_ELEMENT_BF16)
        return wj_item(l, bits, 1, 16);
    return wj_element_narrow(l, bits, element, WJ_NONE);
}

// gfx11 has one 16-bit sum in each register, and gfx12 two.
static wj_value read_sums(wj_lifter *l, wj_matrix matrix, wj_element element) {
    const wj_operand *c = &l->in->src[2];
    wj_value bits = wj_read_matrix(l, c), sums[MAX_DWORDS];
    wj_take(l, wj_signs_of(l->in, c) | wj_selection_of(l->in, c));
    if (element != WJ_ELEMENT_F32) {
        unsigned count = 16 * 16 / l->lanes;
        for (unsigned i = 0; i < count; i++) {
            unsigned half = c->dwords < count ? i : 2 * i + (c->select == WJ_SELECT_WORD1);
            wj_value item = c->kind == WJ_OPERAND_CONSTANT
                                ? constant_sum(l, (uint32_t)c->value, element)
                                : wj_item(l, bits, half, 16);
            sums[i] = wj_element_widen(l, item, element);
        }
        bits = wj_ir_join_all(l->ir, sums, count);
    }
    if (wj_element_format_of(matrix.element).width < 16) // See docs/errata.md.
        return bits;
    return wj_change_signs(l, bits, (uint32_t)c->abs << 31, (uint32_t)c->neg << 31);
}

static wj_value narrow_sum(wj_lifter *l, wj_matrix shape, wj_value sum, wj_element element) {
    if (shape.summation && element == WJ_ELEMENT_BF16) // This keeps the payload of a NaN.
        return wj_op_k(l, WJ_OP_SHR_U, sum, 16);
    return wj_element_narrow(l, sum, element, WJ_NONE);
}

static void write_halves(wj_lifter *l, wj_matrix matrix, wj_value sums, wj_element element) {
    const wj_operand *d = &l->in->dst[0];
    unsigned count = wj_ir_dwords(l->ir, sums), high = d->select == WJ_SELECT_WORD1;
    wj_value dwords[MAX_DWORDS];
    wj_take(l, WJ_RESULT_SELECTION);
    for (unsigned i = 0; i < count; i++) {
        wj_value half = narrow_sum(l, matrix, wj_dword(l, sums, i), element);
        if (d->dwords < count) {
            wj_append_item(l, dwords, i, 16, half);
            continue;
        }
        wj_value other = wj_op_k(l, WJ_OP_AND, wj_ir_get_vector(l->ir, d->reg + i, 1),
                                 high ? 0x0000ffff : 0xffff0000);
        dwords[i] = wj_op2(l, WJ_OP_OR, other, wj_op_k(l, WJ_OP_SHL, half, high ? 16 : 0));
    }
    for (unsigned i = 0; i < d->dwords; i++)
        wj_write_vector(l, d, i, dwords[i], l->mask);
}

// The register has room for several sets of indices.
static wj_value read_indices(wj_lifter *l, wj_matrix matrix) {
    const wj_instruction *in = l->in;
    unsigned bits = 2 * 32 * in->src[0].dwords / wj_element_format_of(matrix.element).width;
    wj_take(l, WJ_CBSZ | WJ_ABID | WJ_INDEX_KEY);
    unsigned set = in->matrix.cbsz & 3 ? 0 : in->matrix.abid;
    if (matrix.layout == WJ_LAYOUT_WMMA)
        set = in->matrix.index_key;
    return wj_op_k(l, WJ_OP_SHR_U, wj_read_raw(l, &in->src[3]), set * bits % 32);
}

// A constant is an f32, whose exponent is the scale.
static wj_value read_scale(wj_lifter *l, const wj_operand *scale) {
    wj_take(l, wj_selection_of(l->in, scale));
    unsigned byte = scale->select == WJ_SELECT_DWORD ? 0 : scale->select - WJ_SELECT_BYTE0;
    unsigned first = scale->kind == WJ_OPERAND_CONSTANT ? 23 : 8 * byte;
    return wj_op_k(l, WJ_OP_SHR_U, wj_read_raw(l, scale), first);
}

static wj_value multiply(wj_lifter *l, const wj_value *s, uint32_t shape) {
    static const wj_element formats[] = {WJ_ELEMENT_FP8, WJ_ELEMENT_BF8, WJ_ELEMENT_FP6,
                                         WJ_ELEMENT_BF6, WJ_ELEMENT_FP4};
    const wj_instruction *in = l->in;

    wj_element sum = wj_field(shape, 24, 4);
    wj_matrix matrix = {.size = wj_field(shape, 0, 8),
                        .depth = wj_field(shape, 8, 8),
                        .blocks = 1,
                        .element = element_of(l, &in->src[0], wj_field(shape, 16, 4)),
                        .b_element = element_of(l, &in->src[1], wj_field(shape, 20, 4)),
                        .layout = !l->facts->wmma                ? WJ_LAYOUT_MFMA
                                  : l->facts->wmma_copies_inputs ? WJ_LAYOUT_WMMA_COPIES
                                                                 : WJ_LAYOUT_WMMA,
                        .clamp = wj_clamps(l),
                        .sparse = (shape & SPARSE) != 0,
                        .scaled = in->source_count == 5};
    if (shape & CHOSEN_FORMATS) {
        if (WJ_MAX(in->matrix.cbsz, in->matrix.blgp) >= WJ_COUNT(formats))
            return wj_unsupported(l);
        wj_take(l, WJ_CBSZ | WJ_BLGP);
        matrix.element = formats[in->matrix.cbsz];
        matrix.b_element = formats[in->matrix.blgp];
    }
    matrix.flush = l->facts->wmma_flushes && wj_element_format_of(matrix.element).fraction;
    matrix = wj_with_summation(l, matrix, sum);
    wj_value inputs[WJ_MAX_SOURCES] = {WJ_NONE};
    read_inputs(l, matrix, inputs);
    if (!(shape & (SPARSE | CHOSEN_FORMATS)))
        inputs[1] = wj_move_b_lanes(l, inputs[1]);
    inputs[2] = read_sums(l, matrix, sum);
    if (matrix.sparse)
        inputs[3] = read_indices(l, matrix);
    for (unsigned i = 3; matrix.scaled && i < 5; i++)
        inputs[i] = read_scale(l, &in->src[i]);
    l->mask = wj_ir_bool(l->ir, true); // EXEC is ignored.
    wj_value sums = wj_ir_matrix(l->ir, matrix, inputs);
    if (sum == WJ_ELEMENT_F32)
        return sums;
    write_halves(l, matrix, sums, sum);
    return WJ_NONE;
}

// clang-format off
#define ROW(kind, sum, n, k, name, a, b, flags)                                                    \
    {WJ_V_##kind##_##sum##_##n##X##n##X##k##_##name, multiply, SHAPE(sum, n, k, a, b) | (flags)}
#define ALIKE(kind, sum, n, k, element, flags) ROW(kind, sum, n, k, element, element, element, flags)
#define HALVES(kind, n, k, flags)                                                                  \
    ALIKE(kind, F32, n, k, F16, flags), ALIKE(kind, F32, n, k, BF16, flags)
#define SMALL_FLOATS(kind, n, k, flags)                                                            \
    ROW(kind, F32, n, k, FP8_FP8, FP8, FP8, flags), ROW(kind, F32, n, k, FP8_BF8, FP8, BF8, flags),\
    ROW(kind, F32, n, k, BF8_FP8, BF8, FP8, flags), ROW(kind, F32, n, k, BF8_BF8, BF8, BF8, flags)
#define BYTES(kind, n, k, flags) SMALL_FLOATS(kind, n, k, flags), ALIKE(kind, I32, n, k, I8, flags)
#define WAVE_PRODUCTS(kind, k, flags)                                                                       \
    HALVES(kind, 16, k, flags), SMALL_FLOATS(kind, 16, k, flags),                                  \
    ALIKE(kind, F16, 16, k, F16, flags), ALIKE(kind, BF16, 16, k, BF16, flags),                    \
    ROW(kind, I32, 16, k, IU8, U8, U8, flags), ROW(kind, I32, 16, k, IU4, U4, U4, flags)
// clang-format on

const wj_meaning wj_tiles_meanings[] = {
    ALIKE(MFMA, F32, 16, 8, XF32, 0),
    ALIKE(MFMA, F32, 32, 4, XF32, 0),
    HALVES(MFMA, 16, 32, 0),
    HALVES(MFMA, 32, 16, 0),
    BYTES(MFMA, 16, 32, 0),
    BYTES(MFMA, 32, 16, 0),
    ALIKE(MFMA, I32, 16, 64, I8, 0),
    ALIKE(MFMA, I32, 32, 32, I8, 0),
    ROW(MFMA, F32, 16, 128, F8F6F4, FP8, FP8, CHOSEN_FORMATS),
    ROW(MFMA, F32, 32, 64, F8F6F4, FP8, FP8, CHOSEN_FORMATS),
    ROW(MFMA_SCALE, F32, 16, 128, F8F6F4, FP8, FP8, CHOSEN_FORMATS),
    ROW(MFMA_SCALE, F32, 32, 64, F8F6F4, FP8, FP8, CHOSEN_FORMATS),
    HALVES(SMFMAC, 16, 32, SPARSE),
    HALVES(SMFMAC, 16, 64, SPARSE),
    HALVES(SMFMAC, 32, 16, SPARSE),
    HALVES(SMFMAC, 32, 32, SPARSE),
    BYTES(SMFMAC, 16, 64, SPARSE),
    BYTES(SMFMAC, 16, 128, SPARSE),
    BYTES(SMFMAC, 32, 32, SPARSE),
    BYTES(SMFMAC, 32, 64, SPARSE),
    WAVE_PRODUCTS(WMMA, 16, 0),
    ROW(WMMA, I32, 16, 32, IU4, U4, U4, 0),
    WAVE_PRODUCTS(SWMMAC, 32, SPARSE),
    ROW(SWMMAC, I32, 16, 64, IU4, U4, U4, SPARSE),
    {0},
};
