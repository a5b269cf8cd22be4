// Matrix and dot products with the hardware's own bits, for --numerics silicon.
//
// A step adds a few products to every sum, in order of depth, and rounds. Between steps the sums
// are f32, which holds 16-bit sums and the payloads of their NaNs too.
#include "backend/cpu/handlers/simd/quick_summations.h"
#include "util/log.h"

#include <math.h>

enum { MAX_INPUT = 512, MAX_SUM_ROWS = 32, MAX_PRODUCTS = 16 };
static const uint32_t invalid_nan = 0xffc00000, factor_payload = 0xa3d, quiet_bit = 1 << 22;

typedef struct {
    _Alignas(VECTOR_BYTES) uint32_t bits[MAX_INPUT];
    union {
        uint32_t weights[MAX_INPUT];
        double doubles[MAX_INPUT / 2]; // For exact sums, which weigh nothing and have fewer inputs.
    };
} factors;

typedef struct {
    factors a, b;
    wj_row sums[MAX_SUM_ROWS];
    uint32_t partners[MAX_INPUT];
    wj_matrix shape;
    unsigned lanes, depth; // That of A, as it is stored.
    unsigned pitch;        // From one depth of an input to the next.
} product;

// A vector of sums, and where its factors are. They share a row of A, or each have their own.
// What it repeats of the product can stay in registers while sums are stored.
typedef struct {
    size_t a, b, first_depth, pitch;
    bool shares_a, is_sparse, has_f16, saturates;
    bool has_exact_dots; // A double holds the sum of any step's products.
    wj_element sum_element;
} site;

typedef struct {
    wj_summation summation;
    unsigned count, in_dword; // Of a step's products.
    void (*add_slowly)(const product *p, site at, uint32_t *sums);
} method;

static float float_of(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

WJ_INLINE int least_exponent(wj_element element) {
    return 1 - wj_element_format_of(element).bias;
}

WJ_INLINE vu32 flush_to_plus_zero(vu32 x, int least) {
    return x & (vu32)((x & INT32_MAX) >= wj_f32_power(least));
}

static void prepare(const product *p, factors *input, wj_element element, unsigned count) {
    int least = least_exponent(element);
    if (p->shape.summation == WJ_SUM_PAIRS) {
        FOR_VECTORS (i, count)
            store(input->bits + i, flush_to_plus_zero(load(input->bits + i), least));
        return;
    }
    if (p->shape.summation == WJ_SUM_EXACT) {
        for (unsigned i = 0; i < count; i += DOUBLES)
            *(vf64 *)(input->doubles + i) = to_doubles(input->bits + i);
        return;
    }
    if (p->shape.summation == WJ_SUM_INVERTED && element != WJ_ELEMENT_F16) // No f16 is so small.
        flush_all(input->bits, count);
    FOR_VECTORS (i, count) {
        vu32 x = load(input->bits + i), weight = larger(x & 0x7f800000, splat(wj_f32_power(least)));
        store(input->weights + i, weight & (vu32)((x & INT32_MAX) != 0));
    }
}

// The bits from the top of the largest number to the bottom of the smallest that is not zero.
static unsigned span_of(const factors *input, wj_element element, unsigned count) {
    vu32 most = {0}, least_negated = {0};
    FOR_VECTORS (i, count) {
        vu32 size = load(input->bits + i) & INT32_MAX;
        most = larger(most, size);
        least_negated = larger(least_negated, -size & INT32_MAX);
    }
    uint32_t top = 0, bottom = INT32_MAX;
    for (unsigned lane = 0; lane < WJ_WIDTH; lane++) {
        top = WJ_MAX(top, most[lane]);
        bottom = WJ_MIN(bottom, (1U << 31) - least_negated[lane]);
    }
    return top ? (top >> 23) - (bottom >> 23) + wj_element_format_of(element).fraction + 1 : 0;
}

static bool has_exact_dots(const product *p) {
    enum { CARRIES = 2 };
    unsigned count = p->depth * p->pitch;
    return span_of(&p->a, p->shape.element, count) + span_of(&p->b, p->shape.element, count) +
               CARRIES <=
           F64_FRACTION + 1;
}

WJ_INLINE size_t place_in_a(site at, unsigned k) {
    return (at.first_depth + k) * at.pitch + at.a;
}

WJ_INLINE size_t place_in_b(const product *p, site at, unsigned k) {
    return at.b + (at.is_sparse ? p->partners[place_in_a(at, k)] : (at.first_depth + k) * at.pitch);
}

WJ_INLINE vu32 flush_result(site at, vu32 x) {
    return at.has_f16 ? x : flush_floats(x); // See flushes_results.
}

// CDNA2 has plain multipliers and adders, which flush.
WJ_INLINE vu32 add_in_pairs(const quick_term *products, unsigned count, site at, vu32 c) {
    vu32 terms[4];
    UNROLLED
    for (unsigned k = 0; k < count; k++)
        terms[k] = flush_result(at, (vu32)products[k].value);
    vu32 sum = flush_result(at, add32(terms[0], terms[1]));
    if (count == 4)
        sum = flush_result(at, add32(sum, flush_result(at, add32(terms[2], terms[3]))));
    return flush_result(at, add32(c, sum));
}

WJ_INLINE vf32 quick_times(const uint32_t *a, bool shares_a, const uint32_t *b) {
    return (vf32)(shares_a ? splat(*a) : load(a)) * (vf32)load(b);
}

WJ_INLINE vf64 times(const uint32_t *a, bool shares_a, const uint32_t *b) {
    return shares_a ? (double)float_of(*a) * to_doubles(b) : to_doubles(a) * to_doubles(b);
}

WJ_INLINE unsigned nans_in(vu32 x) {
    return ~bits_at_most(x & INT32_MAX, splat(0x7f800000)) & WHOLE_VECTOR;
}

// Plain sums of doubles, which serve if none of them rounds.
WJ_INLINE bool quickly_exact(const product *p, unsigned count, site at, vu32 c, vu32 *sum) {
    vf64 halves[2];
    vu64 errors = {0};
    UNROLLED
    for (size_t i = 0; i < 2; i++) {
        vf64 dot = {0};
        UNROLLED
        for (unsigned k = 0; k < count; k++) {
            const double *a = p->a.doubles + place_in_a(at, k);
            vf64 x = at.shares_a ? *a - (vf64){0} : ((const vf64 *)a)[i];
            vf64 y = ((const vf64 *)(p->b.doubles + place_in_b(p, at, k)))[i];
            dot = at.has_exact_dots || !k ? (vf64)fused64((vu64)x, (vu64)y, (vu64)dot)
                                          : add_noting_errors(dot, x * y, &errors);
        }
        halves[i] = add_noting_errors(dot, to_doubles((const float *)&c + i * DOUBLES), &errors);
    }
    *sum = to_floats(halves);
    return bits_at_most((vu32)errors, splat(0)) == WHOLE_VECTOR;
}

// Returns false if it cannot, or if a sum is a NaN.
WJ_INLINE bool add_quickly(const product *p, method how, site at, vu32 c, vu32 *sum) {
    if (how.summation == WJ_SUM_EXACT)
        return quickly_exact(p, how.count, at, c, sum);
    quick_term products[MAX_PRODUCTS];
    UNROLLED
    for (unsigned k = 0; k < how.count; k++) {
        size_t a = place_in_a(at, k), b = place_in_b(p, at, k);
        products[k].value = quick_times(p->a.bits + a, at.shares_a, p->b.bits + b);
        products[k].weight = (vu32)quick_times(p->a.weights + a, at.shares_a, p->b.weights + b);
    }
    switch (how.summation) {
    case WJ_SUM_PAIRS: *sum = add_in_pairs(products, how.count, at, c); return !nans_in(*sum);
    case WJ_SUM_TRUNCATED:
        return how.count < 16 && !nans_in(c) &&
               quickly_truncated(products, how.count, at.has_f16, c, sum);
    case WJ_SUM_INVERTED: return quickly_inverted(products, c, at.sum_element, sum);
    case WJ_SUM_DWORDS:
        return how.count > how.in_dword && p->shape.element != WJ_ELEMENT_BF16 &&
               quickly_by_dwords(products, how.in_dword, c, at.sum_element, sum);
    default: return false;
    }
}

WJ_INLINE vf64 sum_of(const product *p, method how, site at, unsigned lane, vf64 c) {
    term products[MAX_PRODUCTS], addend = term_of(c, least_exponent(at.sum_element));
    UNROLLED
    for (unsigned k = 0; k < how.count; k++) {
        size_t a = place_in_a(at, k) + (at.shares_a ? 0 : lane);
        size_t b = place_in_b(p, at, k) + lane;
        products[k] = (term){times(p->a.bits + a, at.shares_a, p->b.bits + b),
                             times(p->a.weights + a, at.shares_a, p->b.weights + b)};
    }
    switch (how.summation) {
    case WJ_SUM_EXACT: return sum_exactly(products, how.count, c);
    case WJ_SUM_TRUNCATED: return sum_truncated(products, how.count, c);
    case WJ_SUM_INVERTED: return sum_inverted(products, addend);
    default: return sum_by_dwords(products, how.count / how.in_dword, how.in_dword, addend);
    }
}

// Instincts have one NaN. A Radeon's says what caused it.
__attribute__((cold)) static uint32_t choose_nan(const product *p, unsigned count, site at,
                                                 unsigned lane, uint32_t c) {
    if (p->shape.summation < WJ_SUM_INVERTED)
        return invalid_nan;
    unsigned fraction = wj_element_format_of(p->shape.sum_element).fraction;
    uint32_t from_factor = invalid_nan | factor_payload << (23 - fraction);
    double rest = isnan(float_of(c)) ? 0 : float_of(c);
    for (unsigned k = 0; k < count; k++) {
        double a = float_of(p->a.bits[place_in_a(at, k) + (at.shares_a ? 0 : lane)]);
        double b = float_of(p->b.bits[place_in_b(p, at, k) + lane]);
        if (isnan(a) || isnan(b))
            return from_factor;
        rest += a * b;
    }
    if (!isnan(rest))
        return c | quiet_bit;
    return wj_element_format_of(p->shape.element).width == 8 ? from_factor : invalid_nan;
}

WJ_INLINE vu32 add_in_doubles(const product *p, method how, site at, const uint32_t *sums) {
    vf64 halves[2];
    for (unsigned i = 0; i < 2; i++) {
        halves[i] = sum_of(p, how, at, i * DOUBLES, to_doubles(sums + i * DOUBLES));
        if (at.sum_element == WJ_ELEMENT_F16)
            halves[i] = nearest_f16(halves[i], at.saturates);
    }
    vu32 sum = to_floats(halves);
    if (how.summation == WJ_SUM_INVERTED)
        sum = flush_to_plus_zero(sum, -126);
    return at.sum_element == WJ_ELEMENT_BF16 ? sum & 0xffff0000 : sum;
}

WJ_INLINE void add_slowly(const product *p, method how, site at, uint32_t *sums) {
    vu32 sum;
    if (how.summation == WJ_SUM_PAIRS)
        add_quickly(p, how, at, load(sums), &sum);
    else
        sum = add_in_doubles(p, how, at, sums);
    for (unsigned nans = nans_in(sum); nans; nans &= nans - 1) {
        unsigned lane = logarithm(nans);
        sum[lane] = choose_nan(p, how.count, at, lane, sums[lane]);
    }
    store(sums, sum);
}

WJ_INLINE bool try_step(const product *p, method how, site at, uint32_t *sums) {
    vu32 sum;
    if (at.saturates || !add_quickly(p, how, at, load(sums), &sum))
        return false;
    store(sums, sum);
    return true;
}

// The slow vectors of a step wait for its end, since a call would cost the loop its constants.
WJ_INLINE void add_to_rows(product *p, method how, site at, unsigned size) {
    arrangement sums = {p->shape.layout, p->lanes, size};
    uint32_t *rows[WJ_MAX_LANES];
    struct {
        uint8_t row, column;
    } slow[MAX_SUM_ROWS * WJ_MAX_LANES / WJ_WIDTH];
    for (unsigned row = 0; row < at.pitch; row++)
        rows[row] = (uint32_t *)p->sums + place_of_row(sums, row);
    for (size_t depth = p->depth; at.first_depth < depth; at.first_depth += how.count) {
        unsigned count = 0;
        for (at.a = 0; at.a < at.pitch; at.a++) {
            FOR_VECTORS (column, size) {
                at.b = (at.a & -size) + column;
                if (WJ_UNLIKELY(!try_step(p, how, at, rows[at.a] + column))) {
                    slow[count].row = (uint8_t)at.a;
                    slow[count++].column = (uint8_t)column;
                }
            }
        }
        while (count--) {
            at.a = slow[count].row;
            at.b = (at.a & -size) + slow[count].column;
            how.add_slowly(p, at, rows[at.a] + slow[count].column);
        }
    }
}

WJ_INLINE site with_sums(site at, wj_element element, bool saturates) {
    at.sum_element = element;
    at.saturates = saturates;
    return at;
}

// Each branch makes more of the site constant.
// Row n of the sums of a block of size 4 is a register, and so are the results of dot products.
WJ_INLINE void add_steps(product *p, method how, unsigned small_row) {
    wj_matrix shape = p->shape;
    site at = {.pitch = p->pitch, .shares_a = shape.size >= 16, .sum_element = WJ_ELEMENT_F32};
    at.has_f16 = how.summation == WJ_SUM_TRUNCATED && shape.element == WJ_ELEMENT_F16;
    if (!at.shares_a) {
        if (how.summation >= WJ_SUM_INVERTED)
            at = with_sums(at, shape.sum_element, shape.clamp);
        for (at.a = at.b = 0; at.a < at.pitch; at.a = at.b += WJ_WIDTH)
            for (at.first_depth = 0; at.first_depth < p->depth; at.first_depth += how.count)
                if (!try_step(p, how, at, p->sums[small_row] + at.a))
                    how.add_slowly(p, at, p->sums[small_row] + at.a);
    } else if (how.summation == WJ_SUM_EXACT && has_exact_dots(p)) {
        at.has_exact_dots = true;
        add_to_rows(p, how, at, shape.size);
    } else if (how.summation == WJ_SUM_PAIRS && shape.element == WJ_ELEMENT_F16) {
        at.has_f16 = true;
        add_to_rows(p, how, at, shape.size);
    } else if (how.summation >= WJ_SUM_INVERTED) {
        at.pitch = 16;
        at.is_sparse = how.summation == WJ_SUM_DWORDS && shape.sparse;
        if (shape.sum_element == WJ_ELEMENT_F32)
            add_to_rows(p, how, at, 16);
        else if (shape.clamp)
            add_to_rows(p, how, with_sums(at, WJ_ELEMENT_F16, true), 16);
        else if (shape.sum_element == WJ_ELEMENT_F16)
            add_to_rows(p, how, with_sums(at, WJ_ELEMENT_F16, false), 16);
        else
            add_to_rows(p, how, with_sums(at, WJ_ELEMENT_BF16, false), 16);
    } else if (how.summation == WJ_SUM_TRUNCATED && at.pitch == 16) {
        add_to_rows(p, how, at, 16);
    } else if (how.summation == WJ_SUM_TRUNCATED && at.pitch == 32) {
        add_to_rows(p, how, at, 32);
    } else {
        add_to_rows(p, how, at, shape.size);
    }
}

// Each line gets code of its own: how products are summed, how many at a time, and in a dword.
#define METHODS(X)                                                                                 \
    X(EXACT, 2, 2)                                                                                 \
    X(EXACT, 4, 2)                                                                                 \
    X(PAIRS, 2, 2)                                                                                 \
    X(PAIRS, 4, 2)                                                                                 \
    X(TRUNCATED, 4, 1)                                                                             \
    X(TRUNCATED, 4, 2)                                                                             \
    X(TRUNCATED, 8, 2)                                                                             \
    X(TRUNCATED, 16, 4)                                                                            \
    X(INVERTED, 2, 2) X(DWORDS, 2, 2) X(DWORDS, 4, 2) X(DWORDS, 4, 4) X(DWORDS, 8, 4)
#define DEFINE(name, count, in_dword)                                                              \
    __attribute__((noinline)) static void slowly_##name##_##count##_##in_dword(                    \
        const product *p, site at, uint32_t *sums) {                                               \
        add_slowly(p, (method){WJ_SUM_##name, count, in_dword, NULL}, at, sums);                   \
    }                                                                                              \
    __attribute__((noinline)) static void add_##name##_##count##_##in_dword(product *p,            \
                                                                            unsigned small_row) {  \
        add_steps(p,                                                                               \
                  (method){WJ_SUM_##name, count, in_dword, slowly_##name##_##count##_##in_dword},  \
                  small_row);                                                                      \
    }
METHODS(DEFINE)

#define KEY(summation, count, in_dword) ((summation) | (count) << 8 | (in_dword) << 16)
#define CASE(name, count, in_dword)                                                                \
    case KEY(WJ_SUM_##name, count, in_dword):                                                      \
        add_##name##_##count##_##in_dword(p, small_row);                                           \
        break;

static unsigned products_in_step(const product *p, unsigned in_dword) {
    switch (p->shape.summation) {
    case WJ_SUM_TRUNCATED: return 4 * in_dword;
    case WJ_SUM_INVERTED: return in_dword;
    case WJ_SUM_DWORDS: return 2 * in_dword;
    default: return p->depth * p->pitch / p->lanes; // What a lane holds.
    }
}

static void add_all(product *p, unsigned small_row) {
    unsigned in_dword = 32 / wj_element_format_of(p->shape.element).width;
    unsigned count = WJ_MIN(p->depth, products_in_step(p, in_dword));
    switch (KEY(p->shape.summation, count, in_dword)) {
        METHODS(CASE)
    default: wj_fatal("no model sums %u products at a time", count);
    }
}

static void read_inputs(product *p, wj_wave *wave, const wj_step *step) {
    wj_matrix shape = p->shape;
    arrangement inputs = {shape.layout, p->lanes, p->pitch};
    _Alignas(VECTOR_BYTES) wj_row moved_a[2], moved_b[2];
    const wj_row *a = wj_at(wave, step->arg[0]), *b = wj_at(wave, step->arg[1]);
    unsigned rows = p->depth * p->pitch / p->lanes / 2; // Only 16-bit inputs have these controls.
    if (shape.cbsz)
        a = move_lanes(shape, true, a, rows, moved_a);
    if (shape.blgp)
        b = move_lanes(shape, false, b, rows, moved_b);
    WJ_FOR_THIS_SIMD(wj_unpack_input)(shape.element, inputs, p->depth, a, p->a.bits);
    WJ_FOR_THIS_SIMD(wj_unpack_input)(shape.b_element, inputs, shape.depth, b, p->b.bits);
    if (shape.sparse)
        WJ_FOR_THIS_SIMD(wj_find_partners)(shape, inputs, wj_at(wave, step->arg[3]), p->partners);
    prepare(p, &p->a, shape.element, p->depth * p->pitch);
    prepare(p, &p->b, shape.b_element, shape.depth * p->pitch);
    const wj_row *c = wj_at(wave, step->arg[2]);
    for (unsigned row = 0; row < step->dwords; row++) {
        FOR_VECTORS (lane, p->lanes) {
            vu32 x = load(c[row] + lane);
            if (shape.summation == WJ_SUM_PAIRS)
                x = flush_to_plus_zero(x, -126);
            store(p->sums[row] + lane, shape.summation == WJ_SUM_INVERTED ? flush_floats(x) : x);
        }
    }
}

// Each lane of a block in turn lends the others its row of A.
static void add_small_blocks(product *p) {
    uint32_t a[MAX_INPUT];
    unsigned count = p->depth * p->pitch;
    memcpy(a, p->a.bits, count * sizeof *a);
    for (unsigned row = 0; row < 4; row++) {
        for (unsigned i = 0; i < count; i++)
            p->a.bits[i] = a[(i & ~3U) + row];
        prepare(p, &p->a, p->shape.element, count);
        add_all(p, row);
    }
}

const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_as_silicon)(wj_wave *wave, const wj_step *step) {
    product p;
    p.shape = step->matrix;
    p.lanes = wave->lanes;
    p.depth = p.shape.depth >> p.shape.sparse;
    p.pitch = (unsigned)p.shape.size * p.shape.blocks;
    read_inputs(&p, wave, step);
    if (p.shape.size == 4)
        add_small_blocks(&p);
    else
        add_all(&p, 0);
    wj_row *d = wj_at(wave, step->result);
    for (unsigned row = 0; row < step->dwords; row++)
        FOR_VECTORS (lane, p.lanes)
            store(d[row] + lane, load(p.sums[row] + lane));
    return step + 1;
}
