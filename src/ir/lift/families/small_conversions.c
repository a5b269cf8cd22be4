// Conversions to and from bf16 and the floats of 8, 6 and 4 bits, with scales and stochastic
// rounding. An instruction's sources are its inputs, then any random bits, then any scale.
#include "ir/lift/floats.h"
#include "ir/lift/integers.h"
#include "ir/lift/operands.h"
#include "ir/lift/small_floats.h"
#include "util/util.h"

enum { RANDOM = 1 << 16, SCALED = 1 << 17, MAX_ITEMS = 32 };
#define FORMATS(to, from, count) (WJ_ELEMENT_##to | WJ_ELEMENT_##from << 4 | (count) << 8)

typedef struct {
    wj_element to, from;
    unsigned count, inputs;
    wj_value sources[WJ_MAX_SOURCES];
    wj_value random, factor; // Either may be absent.
} conversion;

static unsigned width_of(wj_element element) {
    return wj_element_format_of(element).width;
}

// Only a scale's exponent counts. It multiplies what is widened, and divides what is narrowed.
static wj_value factor_of(wj_lifter *l, wj_value scale, bool divides) {
    enum { EXPONENT = 0x7f800000, QUIET_NAN = 0x7fc00000, SMALLEST = 0x00400000 };
    wj_value power = wj_op_k(l, WJ_OP_AND, scale, EXPONENT);
    wj_value is_nan = wj_compare_k(l, power, WJ_EQUAL, EXPONENT);
    if (divides)
        power = wj_op2(l, WJ_OP_SUB, wj_ir_u32(l->ir, wj_f32_power(127)), power);
    return wj_ir_select(l->ir, is_nan, wj_ir_u32(l->ir, QUIET_NAN),
                        wj_op_k(l, WJ_OP_MAX_U, power, SMALLEST));
}

static conversion describe(wj_lifter *l, uint32_t how) {
    const wj_instruction *in = l->in;
    conversion c = {.to = wj_native_element(l, wj_field(how, 0, 4)),
                    .from = wj_native_element(l, wj_field(how, 4, 4)),
                    .count = wj_field(how, 8, 8),
                    .inputs = in->source_count};
    for (unsigned i = 0; i < in->source_count; i++) {
        wj_value raw = wj_read_raw(l, &in->src[i]);
        if (i == 0 && in->dpp.kind != WJ_DPP_NONE)
            raw = wj_apply_dpp(l, raw);
        c.sources[i] = in->src[i].dwords > 2 ? raw : wj_prepare_source(l, &in->src[i], raw);
    }
    if (how & SCALED)
        c.factor = factor_of(l, c.sources[--c.inputs], width_of(c.to) < width_of(c.from));
    if (how & RANDOM)
        c.random = c.sources[--c.inputs];
    return c;
}

// With two inputs, their items alternate.
static wj_value convert_item(wj_lifter *l, const conversion *c, unsigned index) {
    unsigned pairs = c->inputs == 2;
    wj_value bits = wj_item(l, c->sources[index & pairs], index >> pairs, width_of(c->from));
    wj_value value = wj_element_widen(l, bits, c->from);
    if (c->from == WJ_ELEMENT_F32 && width_of(c->to) == 16)
        value = wj_float_flush_input(l, value, WJ_DATA_F32);
    bool saturates = c->factor && width_of(c->to) == 16 && l->mode & WJ_MODE_FP16_OVERFLOW;
    if (width_of(c->to) < 16 || saturates)
        return wj_element_narrow_scaled(l, value, c->factor, c->to, c->random);
    if (c->factor)
        value = wj_op2(l, WJ_OP_FMUL, value, c->factor);
    bits = wj_element_narrow(l, value, c->to, c->random);
    if (c->from == WJ_ELEMENT_F32 && c->to == WJ_ELEMENT_F16)
        bits = wj_float_modify(l, wj_float_flush_output(l, bits, WJ_DATA_F16), WJ_DATA_F16);
    return c->to == WJ_ELEMENT_F32 ? wj_float_modify(l, bits, WJ_DATA_F32) : bits;
}

static wj_value random_after(wj_lifter *l, wj_value random) {
    wj_value feedback = wj_op_k(l, WJ_OP_AND, wj_op_k(l, WJ_OP_SHR_S, random, 31), 197);
    return wj_op2(l, WJ_OP_XOR, wj_op_k(l, WJ_OP_SHL, random, 1), feedback);
}

static wj_value convert(wj_lifter *l, const wj_value *s, uint32_t how) {
    conversion c = describe(l, how);
    unsigned width = width_of(c.to);
    wj_value dwords[MAX_ITEMS] = {WJ_NONE};
    for (unsigned i = 0; i < c.count; i++) {
        wj_append_item(l, dwords, i, width, convert_item(l, &c, i));
        if (c.random)
            c.random = random_after(l, c.random);
    }
    if (c.count * width <= 32)
        return dwords[0];
    for (unsigned i = 0; i < c.count * width / 32; i++)
        wj_write_vector(l, &l->in->dst[0], i, dwords[i], l->mask);
    return WJ_NONE;
}

static wj_value next_random(wj_lifter *l, const wj_value *s, uint32_t unused) {
    return random_after(l, s[0]);
}

// clang-format off
#define ROW(form, to, from, count, flags)                                                          \
    {WJ_V_CVT_##form##to##_##from, convert, FORMATS(to, from, count) | (flags), true}

#define UNSCALED_BYTES(small)                                                                      \
    ROW(, F32, small, 1, 0), ROW(PK_, F32, small, 2, 0), ROW(PK_, small, F32, 2, 0),               \
    ROW(SR_, small, F32, 1, RANDOM)

#define SCALED_BYTES(small, large)                                                                 \
    ROW(SCALEF32_PK_, large, small, 2, SCALED), ROW(SCALEF32_PK_, small, large, 2, SCALED),        \
    ROW(SCALEF32_SR_, small, large, 1, SCALED | RANDOM)

#define SCALED_SIX_BITS(small, large)                                                              \
    ROW(SCALEF32_PK32_, large, small, 32, SCALED),                                                 \
    ROW(SCALEF32_SR_PK32_, small, large, 32, SCALED | RANDOM)

#define ALL_SCALED(large)                                                                          \
    SCALED_BYTES(FP8, large), SCALED_BYTES(BF8, large),                                            \
    SCALED_SIX_BITS(FP6, large), SCALED_SIX_BITS(BF6, large),                                      \
    ROW(SCALEF32_PK_, large, FP4, 2, SCALED), ROW(SCALEF32_PK_, FP4, large, 2, SCALED),            \
    ROW(SCALEF32_SR_PK_, FP4, large, 2, SCALED | RANDOM)
// clang-format on

const wj_meaning wj_small_conversions_meanings[] = {
    ROW(, F32, BF16, 1, 0),
    ROW(PK_, BF16, F32, 2, 0),
    ROW(PK_, F16, F32, 2, 0),
    ROW(SR_, BF16, F32, 1, RANDOM),
    ROW(SR_, F16, F32, 1, RANDOM),
    UNSCALED_BYTES(FP8),
    UNSCALED_BYTES(BF8),
    ALL_SCALED(F32),
    ALL_SCALED(F16),
    ALL_SCALED(BF16),
    ROW(SCALEF32_, F32, FP8, 1, SCALED),
    ROW(SCALEF32_, F32, BF8, 1, SCALED),
    ROW(SCALEF32_, F16, FP8, 1, SCALED),
    ROW(SCALEF32_, F16, BF8, 1, SCALED),
    ROW(SCALEF32_2XPK16_, FP6, F32, 32, SCALED),
    ROW(SCALEF32_2XPK16_, BF6, F32, 32, SCALED),
    ROW(SCALEF32_PK32_, FP6, F16, 32, SCALED),
    ROW(SCALEF32_PK32_, BF6, F16, 32, SCALED),
    ROW(SCALEF32_PK32_, FP6, BF16, 32, SCALED),
    ROW(SCALEF32_PK32_, BF6, BF16, 32, SCALED),
    {WJ_V_PRNG_B32, next_random},
    {0},
};
