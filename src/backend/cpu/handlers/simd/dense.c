// The matrix instructions that libraries spend their time in: one dense product of f16, bf16 or
// bytes, or a chain of f32 ones. Each shape has code of its own, in which every place is a
// constant. matrix.c and tiles.c do the rest, and give the same bits.
//
// Each dword of an input widens to two operands: two floats, or two pairs of 16-bit integers, which
// the host multiplies and adds a pair at a time. The micro-kernel loads B as vectors and
// broadcasts A, so only B has to be dealt by depth.
//
// With VNNI, a dword of bytes stays one operand. That wants A unsigned and B signed, so signed
// bytes of A gain 128, and 128 times the sum of B's column is taken off again.
#include "backend/cpu/handlers/simd/matrices.h"
#include "exec/host.h"
#include "util/log.h"

enum { MAX_OPERANDS = 512, TILE_VECTORS = 2 };
enum { TILE_SUMS = WJ_WIDTH == 16 ? 16 : 8 }; // With unrolled depth, 12 were no quicker on AVX2.

// Layout, lanes, size, depth and element. I8 stands for bytes of either sign.
#define HALVES(X, ...) X(__VA_ARGS__, F16) X(__VA_ARGS__, BF16)
#define ALL_THREE(X, ...) HALVES(X, __VA_ARGS__) X(__VA_ARGS__, I8)
// clang-format off
#define SHAPES(X)                                                                                  \
    ALL_THREE(X, BLOCKS, 64, 16, 16) ALL_THREE(X, BLOCKS, 64, 32, 8)                               \
    ALL_THREE(X, MFMA, 64, 16, 32) ALL_THREE(X, MFMA, 64, 32, 16)                                  \
    X(MFMA, 64, 16, 64, I8) X(MFMA, 64, 32, 32, I8)                                                \
    ALL_THREE(X, WMMA_COPIES, 32, 16, 16) ALL_THREE(X, WMMA, 32, 16, 16)
// clang-format on

// All constants, once the functions that take this are inlined.
typedef struct {
    arrangement shape;
    unsigned depth;
    wj_element element;
    bool flush, uses_vnni;
} form;

WJ_INLINE bool has_integers(form f) {
    return f.element == WJ_ELEMENT_I8;
}

WJ_INLINE bool may_flush(form f) {
    return !has_integers(f) &&
           (f.shape.layout == WJ_LAYOUT_BLOCKS || f.shape.layout == WJ_LAYOUT_WMMA_COPIES);
}

WJ_INLINE unsigned items_in_dword(form f) {
    return has_integers(f) ? 4 : 2;
}

// Whether a lane's two operands stay side by side, as the host's conversion leaves them.
WJ_INLINE bool stays_paired(form f, bool is_a) {
    return is_a && f.element == WJ_ELEMENT_F16;
}

#define HALVES_OF_QUAD(q) EVERY_EVEN(q), EVERY_ODD(q)
#define EVEN_PAIRS(q) (q) / 2
#define ODD_PAIRS(q) (q) / 2 + 1

// The low halves of all the lanes, and then the high ones. GCC finds no shuffle as quick as these.
WJ_INLINE vu32 separate_halves(vu32 x) {
    vu64 pairs = (vu64)in_register((vu32)SHUFFLE((vu16x2)x, (vu16x2)x, HALVES_OF_QUAD));
    return (vu32)__builtin_shufflevector(pairs, pairs, QUADS(EVEN_PAIRS), QUADS(ODD_PAIRS));
}

WJ_INLINE vpair widen_dwords(form f, bool is_a, bool is_signed, const uint32_t *from) {
    vu32 x = load(from);
    if (has_integers(f))
        return (vpair){widen_bytes(x, 0, is_signed), widen_bytes(x, 1, is_signed)};
    bool flushes = flushes_inputs(f.flush, f.shape.layout, f.element);
    if (flushes)
        x = flush_halves(x, f.element);
    if (f.element == WJ_ELEMENT_BF16)
        return (vpair){x << 16, x & 0xffff0000};
    if (!is_a)
        x = separate_halves(x);
    const uint16_t *halves = is_a && !flushes ? (const void *)from : (const void *)&x;
    return (vpair){load_halves(halves), load_halves(halves + WJ_WIDTH)};
}

// Gives 2 * size operands for each dword of depth.
WJ_INLINE void widen_input(form f, bool is_a, bool is_signed, const wj_row *rows, uint32_t *to) {
    unsigned size = f.shape.size, items = items_in_dword(f);
    dealing how = deal_input(f.shape, f.depth, 32 / items);
    UNROLLED
    for (unsigned i = 0; i < f.depth / items; i++) {
        unsigned row = i >> how.groups, group = i % (1U << how.groups);
        uint32_t *run = to + depth_of(how, row * items, group) / items * 2 * size;
        UNROLLED
        FOR_VECTORS (lane, size) {
            vpair x = widen_dwords(f, is_a, is_signed, rows[row] + group * size + lane);
            store(run + (stays_paired(f, is_a) ? 2 * lane : lane), x.low);
            store(run + (stays_paired(f, is_a) ? 2 * lane + WJ_WIDTH : lane + size), x.high);
        }
    }
}

WJ_INLINE void widen_as(form f, bool is_a, wj_element element, const wj_row *rows, uint32_t *to) {
    if (has_integers(f) && element == WJ_ELEMENT_U8)
        widen_input(f, is_a, false, rows, to);
    else
        widen_input(f, is_a, true, rows, to);
}

WJ_INLINE unsigned steps_of(form f) {
    return f.depth / (f.uses_vnni ? 4 : has_integers(f) ? 2 : 1);
}

// The order of the depths is free. What each column's sums have too much follows B's last step.
WJ_INLINE void take_bytes(form f, bool a_is_signed, const wj_row *a_rows, const wj_row *b_rows,
                          uint32_t *a, uint32_t *b) {
    unsigned size = f.shape.size, groups = deal_input(f.shape, f.depth, 8).groups;
    vu32 tops = splat(a_is_signed ? 0x80808080 : 0);
    UNROLLED
    FOR_VECTORS (lane, size) {
        vu32 excess = {0};
        UNROLLED
        for (unsigned k = 0; k < steps_of(f); k++) {
            unsigned row = k >> groups, from = k % (1U << groups) * size + lane;
            vu32 columns = load(b_rows[row] + from);
            store(a + k * size + lane, load(a_rows[row] + from) ^ tops);
            store(b + k * size + lane, columns);
            excess = add_mixed_dot(tops, columns, excess);
        }
        store(b + steps_of(f) * size + lane, excess);
    }
}

WJ_INLINE unsigned vectors_in_tile(form f) {
    return WJ_MIN(f.shape.size / WJ_WIDTH, TILE_VECTORS);
}

WJ_INLINE unsigned place_in_tile(form f, unsigned i) {
    return place_of_row(f.shape, i / vectors_in_tile(f)) + i % vectors_in_tile(f) * WJ_WIDTH;
}

// The pointers are to the tile's first row and column.
WJ_INLINE void multiply_tile(form f, const uint32_t *a, const uint32_t *b, const uint32_t *c,
                             uint32_t *d) {
    unsigned size = f.shape.size, vectors = vectors_in_tile(f), steps = steps_of(f);
    vu32 sums[TILE_SUMS], columns[TILE_VECTORS];
    // Or GCC loads all of B before the first tile and spills it, and takes A's vectors apart.
    __asm__("" : "+r"(a), "+r"(b) : : "memory");
    UNROLLED
    for (unsigned i = 0; i < TILE_SUMS; i++) {
        sums[i] = load(c + place_in_tile(f, i));
        sums[i] = f.flush ? flush_floats(sums[i]) : sums[i];
        if (f.uses_vnni)
            sums[i] -= load(b + steps * size + i % vectors * WJ_WIDTH);
    }
    UNROLLED
    for (unsigned k = 0; k < steps; k++) {
        UNROLLED
        for (unsigned v = 0; v < vectors; v++)
            columns[v] = in_register(load(b + k * size + v * WJ_WIDTH));
        UNROLLED
        for (unsigned i = 0; i < TILE_SUMS; i++) {
            unsigned row = i / vectors;
            vu32 x =
                splat(a[stays_paired(f, true) ? (k / 2 * size + row) * 2 + k % 2 : k * size + row]);
            vu32 y = columns[i % vectors];
            sums[i] = f.uses_vnni       ? add_mixed_dot(x, y, sums[i])
                      : has_integers(f) ? add_dot(x, y, sums[i])
                                        : fused32(x, y, sums[i]);
        }
    }
    UNROLLED
    for (unsigned i = 0; i < TILE_SUMS; i++)
        store(d + place_in_tile(f, i),
              flushes_results(f.flush, f.element) ? flush_floats(sums[i]) : sums[i]);
}

WJ_INLINE void multiply_widened(form f, const uint32_t *a, const uint32_t *b, const uint32_t *c,
                                uint32_t *d) {
    unsigned vectors = vectors_in_tile(f);
    for (unsigned row = 0; row < f.shape.size; row += TILE_SUMS / vectors) {
        unsigned place = place_of_row(f.shape, row);
        for (unsigned column = 0; column < f.shape.size; column += vectors * WJ_WIDTH)
            multiply_tile(f, a + (stays_paired(f, true) ? 2 * row : row), b + column,
                          c + place + column, d + place + column);
    }
}

// Whether a normal bf16 is below 2^-63. If none is, no product is subnormal.
WJ_INLINE bool has_tiny_factor(const wj_row *a, const wj_row *b) {
    vu16x2 tiny = {0};
    UNROLLED
    FOR_VECTORS (lane, 2 * WJ_MAX_LANES) {
        vu16x2 x = (vu16x2)load((const uint32_t *)a + lane);
        vu16x2 y = (vu16x2)load((const uint32_t *)b + lane);
        tiny |= (vu16x2)(x + x - (1 << 8) < 63 << 8) | (vu16x2)(y + y - (1 << 8) < 63 << 8);
    }
    return bits_of((vi32)tiny != 0);
}

WJ_INLINE const wj_step *multiply(wj_wave *wave, const wj_step *step, form f) {
    _Alignas(VECTOR_BYTES) uint32_t a[MAX_OPERANDS], b[MAX_OPERANDS];
    const uint32_t *c = wj_at(wave, step->arg[2]);
    uint32_t *d = wj_at(wave, step->result);
    if (has_integers(f) && step->matrix.clamp && may_saturate(f.shape, (const wj_row *)c))
        return multiply_any(wave, step);
    if (flushes_products(f.flush, f.shape.layout, f.element) &&
        has_tiny_factor(wj_at(wave, step->arg[0]), wj_at(wave, step->arg[1])))
        return multiply_any(wave, step);
    if (has_integers(f) && WJ_WIDTH == 16 && step->matrix.b_element != WJ_ELEMENT_U8 &&
        wj_has_vnni(WJ_SIMD_AVX512)) {
        f.uses_vnni = true;
        take_bytes(f, step->matrix.element != WJ_ELEMENT_U8, wj_at(wave, step->arg[0]),
                   wj_at(wave, step->arg[1]), a, b);
        multiply_widened(f, a, b, c, d);
        return step + 1;
    }
    widen_as(f, true, step->matrix.element, wj_at(wave, step->arg[0]), a);
    widen_as(f, false, step->matrix.b_element, wj_at(wave, step->arg[1]), b);
    multiply_widened(f, a, b, c, d);
    return step + 1;
}

#define NAME(layout, size, depth, element) multiply_##layout##_##size##_##depth##_##element
#define DEFINE(kind, lanes, n, k, type)                                                            \
    __attribute__((noinline)) static const wj_step *NAME(kind, n, k, type)(wj_wave * wave,         \
                                                                           const wj_step *step) {  \
        form f = {{WJ_LAYOUT_##kind, lanes, n}, k, WJ_ELEMENT_##type, false, false};               \
        if (!may_flush(f) || !step->matrix.flush)                                                  \
            return multiply(wave, step, f);                                                        \
        f.flush = true;                                                                            \
        return multiply(wave, step, f);                                                            \
    }
SHAPES(DEFINE)

// A chain's inputs are temporaries, which lie just as the micro-kernel wants them.
WJ_INLINE const wj_step *multiply_links(wj_wave *wave, const wj_step *step, unsigned links) {
    form f = {{WJ_LAYOUT_CHAIN, 64, 32}, 2 * links, WJ_ELEMENT_F32, false, false};
    multiply_widened(f, wj_at(wave, step->arg[0]), wj_at(wave, step->arg[1]),
                     wj_at(wave, step->arg[2]), wj_at(wave, step->result));
    return step + 1;
}

__attribute__((noinline)) static const wj_step *multiply_chain(wj_wave *wave, const wj_step *step) {
    switch (step->matrix.depth / 2) {
    case 2: return multiply_links(wave, step, 2);
    case 3: return multiply_links(wave, step, 3);
    case 4: return multiply_links(wave, step, 4);
    case 5: return multiply_links(wave, step, 5);
    case 6: return multiply_links(wave, step, 6);
    case 7: return multiply_links(wave, step, 7);
    case 8: return multiply_links(wave, step, 8);
    default: wj_fatal("no matrix kernel has a chain of depth %u", step->matrix.depth);
    }
}

#define KEY(layout, lanes, size, depth, element)                                                   \
    ((size) | (depth) << 8 | (lanes) << 16 | (element) << 24 | (layout) << 28)
#define CASE(layout, lanes, size, depth, element)                                                  \
    case KEY(WJ_LAYOUT_##layout, lanes, size, depth, WJ_ELEMENT_##element):                        \
        return NAME(layout, size, depth, element)(wave, step);

const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_dense)(wj_wave *wave, const wj_step *step) {
    wj_matrix shape = step->matrix;
    if (shape.summation)
        return WJ_FOR_THIS_SIMD(wj_multiply_as_silicon)(wave, step);
    if (shape.layout == WJ_LAYOUT_CHAIN)
        return multiply_chain(wave, step);
    unsigned element = shape.element == WJ_ELEMENT_U8 ? WJ_ELEMENT_I8 : shape.element;
    if (element == WJ_ELEMENT_F32 || shape.blocks > 1 || shape.blgp || shape.sparse ||
        sums_are_shifted(step))
        return multiply_any(wave, step);
    switch (KEY(shape.layout, wave->lanes, shape.size, shape.depth, element)) {
        SHAPES(CASE)
    default: return multiply_any(wave, step);
    }
}
