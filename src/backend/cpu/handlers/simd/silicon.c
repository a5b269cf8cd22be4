// Matrix and dot products with the hardware's own bits, for --numerics silicon.
//
// A step adds a few products to every sum, in order of depth, and rounds. Between steps the sums
// are f32, which holds 16-bit sums and the payloads of their NaNs too.
#include "backend/cpu/handlers/simd/summations.h"
#include "util/log.h"

#include <math.h>

enum { MAX_INPUT = 512, MAX_SUM_ROWS = 32, MAX_PRODUCTS = 16, DOUBLES = WJ_WIDTH / 2 };
static const uint32_t invalid_nan = 0xffc00000, factor_payload = 0xa3d, quiet_bit = 1 << 22;

typedef float half_vector __attribute__((vector_size(VECTOR_BYTES / 2)));

typedef struct {
    _Alignas(VECTOR_BYTES) uint32_t bits[MAX_INPUT];
    double values[MAX_INPUT], weights[MAX_INPUT];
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
typedef struct {
    unsigned a, b, first_depth;
    bool shares_a;
} site;

typedef struct {
    wj_summation summation;
    unsigned count, in_dword; // Of a step's products.
} method;

WJ_INLINE int least_exponent(wj_element element) {
    return 1 - wj_element_format_of(element).bias;
}

WJ_INLINE vf64 to_doubles(const void *floats) {
    half_vector x;
    memcpy(&x, floats, sizeof x);
    return __builtin_convertvector(x, vf64);
}

WJ_INLINE vu32 flush_to_plus_zero(vu32 x, int least) {
    return x & (vu32)((x & INT32_MAX) >= wj_f32_power(least));
}

static void prepare(const product *p, factors *input, wj_element element, unsigned count) {
    int least = least_exponent(element);
    if (p->shape.summation == WJ_SUM_CDNA2) {
        FOR_VECTORS (i, count)
            store(input->bits + i, flush_to_plus_zero(load(input->bits + i), least));
        return;
    }
    if (p->shape.summation == WJ_SUM_RDNA3) // No f16 is a subnormal f32.
        flush_all(input->bits, count);
    for (unsigned i = 0; i < count; i += DOUBLES) {
        term x = term_of(to_doubles(input->bits + i), least);
        store(input->values + i, (vu32)x.value);
        store(input->weights + i, (vu32)x.weight);
    }
}

WJ_INLINE unsigned place_in_a(const product *p, site at, unsigned k) {
    return (at.first_depth + k) * p->pitch + at.a;
}

WJ_INLINE unsigned place_in_b(const product *p, site at, unsigned k) {
    return at.b +
           (p->shape.sparse ? p->partners[place_in_a(p, at, k)] : (at.first_depth + k) * p->pitch);
}

// CDNA2 has plain multipliers and adders, which flush.
WJ_INLINE vu32 add_in_pairs(const product *p, unsigned count, site at, vu32 c) {
    vu32 terms[4];
    UNROLLED
    for (unsigned k = 0; k < count; k++) {
        const uint32_t *a = p->a.bits + place_in_a(p, at, k);
        terms[k] = flush_floats(
            multiply32(at.shares_a ? splat(*a) : load(a), load(p->b.bits + place_in_b(p, at, k))));
    }
    vu32 sum = flush_floats(add32(terms[0], terms[1]));
    if (count == 4)
        sum = flush_floats(add32(sum, flush_floats(add32(terms[2], terms[3]))));
    return flush_floats(add32(c, sum));
}

WJ_INLINE vf64 times(const double *a, bool shares_a, const double *b) {
    return shares_a ? *a * (vf64)load(b) : (vf64)load(a) * (vf64)load(b);
}

WJ_INLINE vf64 sum_of(const product *p, method how, site at, unsigned lane, vf64 c) {
    term products[MAX_PRODUCTS], addend = term_of(c, least_exponent(p->shape.sum_element));
    UNROLLED
    for (unsigned k = 0; k < how.count; k++) {
        unsigned a = place_in_a(p, at, k) + (at.shares_a ? 0 : lane);
        unsigned b = place_in_b(p, at, k) + lane;
        products[k] = (term){times(p->a.values + a, at.shares_a, p->b.values + b),
                             times(p->a.weights + a, at.shares_a, p->b.weights + b)};
    }
    switch (how.summation) {
    case WJ_SUM_CDNA1: return sum_as_cdna1(products, how.count, c);
    case WJ_SUM_CDNA3: return sum_as_cdna3(products, how.count, c);
    case WJ_SUM_RDNA3: return sum_as_rdna3(products, addend);
    default: return sum_as_rdna4(products, how.count / how.in_dword, how.in_dword, addend);
    }
}

static float float_of(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

// Instincts have one NaN. A Radeon's says what caused it.
static uint32_t choose_nan(const product *p, unsigned count, site at, unsigned lane, uint32_t c) {
    if (p->shape.summation < WJ_SUM_RDNA3)
        return invalid_nan;
    unsigned fraction = wj_element_format_of(p->shape.sum_element).fraction;
    uint32_t from_factor = invalid_nan | factor_payload << (23 - fraction);
    double rest = isnan(float_of(c)) ? 0 : float_of(c);
    for (unsigned k = 0; k < count; k++) {
        double a = p->a.values[place_in_a(p, at, k) + (at.shares_a ? 0 : lane)];
        double b = p->b.values[place_in_b(p, at, k) + lane];
        if (isnan(a) || isnan(b))
            return from_factor;
        rest += a * b;
    }
    if (!isnan(rest))
        return c | quiet_bit;
    return wj_element_format_of(p->shape.element).width == 8 ? from_factor : invalid_nan;
}

WJ_INLINE void add_step(const product *p, method how, site at, uint32_t *sums) {
    vu32 sum;
    if (how.summation == WJ_SUM_CDNA2) {
        sum = add_in_pairs(p, how.count, at, load(sums));
    } else {
        half_vector halves[2];
        UNROLLED
        for (unsigned i = 0; i < 2; i++) {
            vf64 x = sum_of(p, how, at, i * DOUBLES, to_doubles(sums + i * DOUBLES));
            if (p->shape.sum_element == WJ_ELEMENT_F16)
                x = nearest_f16(x);
            halves[i] = __builtin_convertvector(x, half_vector);
        }
        sum = (vu32)__builtin_shufflevector(halves[0], halves[1], QUADS(IN_ORDER));
    }
    if (how.summation == WJ_SUM_RDNA3)
        sum = flush_to_plus_zero(sum, -126);
    if (p->shape.sum_element == WJ_ELEMENT_BF16)
        sum &= 0xffff0000;
    for (unsigned nans = bits_of((sum & INT32_MAX) > 0x7f800000); WJ_UNLIKELY(nans);
         nans &= nans - 1) {
        unsigned lane = logarithm(nans);
        sum[lane] = choose_nan(p, how.count, at, lane, sums[lane]);
    }
    store(sums, sum);
}

// Row n of the sums of a block of size 4 is a register, and so are the results of dot products.
WJ_INLINE void add_steps(product *p, method how, unsigned small_row) {
    unsigned size = p->shape.size;
    arrangement sums = {p->shape.layout, p->lanes, size};
    for (unsigned depth = 0; depth < p->depth; depth += how.count) {
        if (size < 16) {
            FOR_VECTORS (lane, p->lanes)
                add_step(p, how, (site){lane, lane, depth, false}, p->sums[small_row] + lane);
            continue;
        }
        for (unsigned row = 0; row < p->pitch; row++)
            FOR_VECTORS (column, size)
                add_step(p, how, (site){row, (row & -size) + column, depth, true},
                         (uint32_t *)p->sums + place_of_row(sums, row) + column);
    }
}

// Each line gets code of its own: how products are summed, how many at a time, and in a dword.
#define METHODS(X)                                                                                 \
    X(CDNA1, 2, 2)                                                                                 \
    X(CDNA1, 4, 2)                                                                                 \
    X(CDNA2, 2, 2)                                                                                 \
    X(CDNA2, 4, 2)                                                                                 \
    X(CDNA3, 4, 1)                                                                                 \
    X(CDNA3, 4, 2)                                                                                 \
    X(CDNA3, 8, 2)                                                                                 \
    X(CDNA3, 16, 4) X(RDNA3, 2, 2) X(RDNA4, 2, 2) X(RDNA4, 4, 2) X(RDNA4, 4, 4) X(RDNA4, 8, 4)
#define KEY(summation, count, in_dword) ((summation) | (count) << 8 | (in_dword) << 16)
#define CASE(name, count, in_dword)                                                                \
    case KEY(WJ_SUM_##name, count, in_dword):                                                      \
        add_steps(p, (method){WJ_SUM_##name, count, in_dword}, small_row);                         \
        break;

static unsigned products_in_step(const product *p, unsigned in_dword) {
    switch (p->shape.summation) {
    case WJ_SUM_CDNA3: return 4 * in_dword;
    case WJ_SUM_RDNA3: return in_dword;
    case WJ_SUM_RDNA4: return 2 * in_dword;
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
            if (shape.summation == WJ_SUM_CDNA2)
                x = flush_to_plus_zero(x, -126);
            store(p->sums[row] + lane, shape.summation == WJ_SUM_RDNA3 ? flush_floats(x) : x);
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
