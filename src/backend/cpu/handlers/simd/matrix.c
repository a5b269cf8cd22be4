// Matrix instructions, as register-blocked micro-kernels.
//
// Element (row or column n, depth k) of block b of an input is item k % items of lane
// n + size * (b + blocks * (k / items)). Inputs narrower than a dword are first unpacked to one row
// for each item. A run of columns is then contiguous in B and in the sums alike, and only A needs
// broadcasting. Each sum is loaded and stored once, and gathers its products in order of depth.
#include "backend/cpu/handlers/simd/matrices.h"
#include "util/log.h"

enum { MAX_ITEMS = 4, MAX_DEPTH = 16, MAX_SUM_ROWS = 32 };
// A lane holds its sums in runs of four rows. A tile of sums stays in host registers.
enum { RUN = 4, TILE = 8, MAX_TILE_VECTORS = 4 };

// Each line gets code of its own: size, blocks, element, and items in a lane.
#define SHAPES_OF(X, element, items)                                                               \
    X(32, 2, element, items)                                                                       \
    X(32, 1, element, items)                                                                       \
    X(16, 4, element, items) X(16, 1, element, items) X(4, 16, element, items)
#define SHAPES(X)                                                                                  \
    SHAPES_OF(X, F32, 1)                                                                           \
    SHAPES_OF(X, F16, 4)                                                                           \
    SHAPES_OF(X, BF16, 2)                                                                          \
    SHAPES_OF(X, BF16, 4)                                                                          \
    SHAPES_OF(X, I8, 4)                                                                            \
    X(16, 1, F64, 1)                                                                               \
    X(4, 4, F64, 1)

typedef enum { FLOATS, DOUBLES, INTEGERS } arithmetic;

// All but `flush` and the rows are constants, once the functions that take this are inlined.
typedef struct {
    unsigned size, blocks, element, items;
    arithmetic kind;
    bool flush;
    const wj_row *a, *b, *c;
    wj_row *d;
} product;

WJ_INLINE vu32 unpack_item(product p, const wj_row *rows, unsigned item, unsigned lane) {
    if (p.element == WJ_ELEMENT_I8)
        return widen_bytes(load(rows[0] + lane), item, true);
    bool brain = p.element == WJ_ELEMENT_BF16;
    vu32 x = load(rows[item / 2] + lane);
    x = (p.flush ? flush_halves(x, p.element) : x) >> item % 2 * 16;
    return brain ? x << 16 : from_half(x);
}

WJ_INLINE unsigned rows_of(product p, unsigned elements) {
    return p.kind == DOUBLES ? 2 * elements : elements;
}

WJ_INLINE unsigned sum_rows(product p) {
    return rows_of(p, p.size * p.size * p.blocks / WJ_MAX_LANES);
}

WJ_INLINE bool overlaps_result(product p, const wj_row *rows, unsigned count) {
    return rows < p.d + sum_rows(p) && p.d < rows + count;
}

// Gives an input as one element to a row, where storing sums cannot disturb it.
WJ_INLINE const wj_row *prepare_input(product p, wj_matrix shape, bool is_a, wj_row *room) {
    const wj_row *rows = is_a ? p.a : p.b;
    unsigned count = rows_of(p, p.items);
    if (p.element != WJ_ELEMENT_F32 && p.element != WJ_ELEMENT_F64) {
        FOR_VECTORS (lane, WJ_MAX_LANES) {
            UNROLLED
            for (unsigned item = 0; item < count; item++)
                store(room[item] + lane, unpack_item(p, rows, item, lane));
        }
        rows = room;
    } else if (WJ_UNLIKELY(overlaps_result(p, rows, count))) {
        rows = memcpy(room, rows, count * sizeof *room);
    }
    if (WJ_UNLIKELY(is_a ? shape.cbsz : shape.blgp))
        return move_lanes(shape, is_a, rows, count, room);
    return rows;
}

// Doubles are kept as a vwide between loading and storing; other types use only `first`.
WJ_INLINE vwide load_elements(arithmetic kind, const wj_row *rows, unsigned index, unsigned lane) {
    if (kind != DOUBLES)
        return (vwide){.first = (vu64)load(rows[index] + lane)};
    return widen((vpair){load(rows[2 * index] + lane), load(rows[2 * index + 1] + lane)});
}

WJ_INLINE void store_elements(arithmetic kind, wj_row *rows, unsigned index, unsigned lane,
                              vwide x) {
    if (kind != DOUBLES) {
        store(rows[index] + lane, (vu32)x.first);
        return;
    }
    store(rows[2 * index] + lane, split(x).low);
    store(rows[2 * index + 1] + lane, split(x).high);
}

WJ_INLINE vwide broadcast_element(arithmetic kind, const wj_row *rows, unsigned index,
                                  unsigned lane) {
    if (kind != DOUBLES)
        return (vwide){.first = (vu64)splat(rows[index][lane])};
    vu64 x = (vu64){0} + (rows[2 * index][lane] | (uint64_t)rows[2 * index + 1][lane] << 32);
    return (vwide){x, x};
}

WJ_INLINE vwide accumulate(product p, vwide a, vwide b, vwide sum) {
    if (p.kind == DOUBLES)
        return (vwide){fused64(a.first, b.first, sum.first),
                       fused64(a.second, b.second, sum.second)};
    vu32 x = (vu32)a.first, y = (vu32)b.first, z = (vu32)sum.first;
    if (flushes_products(p.flush, WJ_LAYOUT_BLOCKS, p.element))
        x &= ~((vu32)((multiply32(x, y) & 0x7f800000) == 0) >> 1);
    return (vwide){.first = (vu64)(p.kind == FLOATS ? fused32(x, y, z) : add_dot(x, y, z))};
}

WJ_INLINE void flush_sums(vwide *sums, unsigned count) {
    UNROLLED
    for (unsigned i = 0; i < count; i++)
        sums[i].first = (vu64)flush_floats((vu32)sums[i].first);
}

// Some columns of one block of B, at every depth.
typedef struct {
    unsigned depth, vectors;
    vwide at[MAX_DEPTH][MAX_TILE_VECTORS];
} panel;

// The first lane of depth k in block 0.
WJ_INLINE unsigned lane_of_depth(product p, unsigned k) {
    return k / p.items * p.size * p.blocks;
}

// `rows` registers of sums from `sums`, in the panel's width from `lane`. They are the rows of A
// that start in lane `row`, `row_step` apart.
WJ_INLINE void multiply_tile(product p, const panel *b, unsigned rows, unsigned sums, unsigned lane,
                             unsigned row, unsigned row_step) {
    const wj_row *a = (const wj_row *)(*p.a + row);
    p.c = (const wj_row *)(p.c[rows_of(p, sums)] + lane);
    p.d = (wj_row *)(p.d[rows_of(p, sums)] + lane);
    vwide tile[TILE];
    UNROLLED
    for (unsigned i = 0; i < rows * b->vectors; i++)
        tile[i] = load_elements(p.kind, p.c, i / b->vectors, i % b->vectors * WJ_WIDTH);
    if (p.flush)
        flush_sums(tile, rows * b->vectors);
    UNROLLED
    for (unsigned k = 0; k < b->depth; k++) {
        UNROLLED
        for (unsigned i = 0; i < rows * b->vectors; i++) {
            unsigned from = lane_of_depth(p, k) + i / b->vectors * row_step;
            tile[i] = accumulate(p, broadcast_element(p.kind, a, k % p.items, from),
                                 b->at[k][i % b->vectors], tile[i]);
        }
    }
    if (flushes_results(p.flush, p.element))
        flush_sums(tile, rows * b->vectors);
    UNROLLED
    for (unsigned i = 0; i < rows * b->vectors; i++)
        store_elements(p.kind, p.d, i / b->vectors, i % b->vectors * WJ_WIDTH, tile[i]);
}

// Sizes 16 and 32. Each group of `size` lanes holds a run of rows in as many registers; the rows
// are consecutive, except for doubles, where the groups interleave.
WJ_INLINE void multiply_panel(product p, unsigned vectors, unsigned block, unsigned column) {
    panel b;
    b.depth = p.items * WJ_MAX_LANES / (p.size * p.blocks);
    b.vectors = vectors;
    UNROLLED
    for (unsigned k = 0; k < b.depth; k++) {
        UNROLLED
        for (unsigned v = 0; v < vectors; v++)
            b.at[k][v] = load_elements(p.kind, p.b, k % p.items,
                                       lane_of_depth(p, k) + block + column + v * WJ_WIDTH);
    }
    unsigned groups = WJ_MAX_LANES / p.size, rows = WJ_MIN(TILE / vectors, RUN);
    for (unsigned run = 0; run < p.size / RUN; run++) {
        unsigned group = run % groups, sums = block / groups + run / groups * RUN;
        for (unsigned r = 0; r < RUN; r += rows)
            multiply_tile(p, &b, rows, sums + r, group * p.size + column,
                          block + (p.kind == DOUBLES ? group + r * groups : run * RUN + r),
                          p.kind == DOUBLES ? groups : 1);
    }
}

// Size 4: a block has four lanes. Its rows are registers, or for doubles groups of 16 lanes.
WJ_INLINE void multiply_small(product p) {
    unsigned stride = 4 * p.blocks, registers = p.kind == DOUBLES ? 1 : 4;
    for (unsigned sums = 0; sums < registers; sums++) {
        FOR_VECTORS (lane, WJ_MAX_LANES) {
            vwide sum = load_elements(p.kind, p.c, sums, lane);
            if (p.flush)
                flush_sums(&sum, 1);
            vu32 rows = (lane_numbers() & ~3U) + lane % stride + sums + lane / stride;
            for (unsigned from = 0; from < WJ_MAX_LANES; from += stride) {
                for (unsigned item = 0; item < p.items; item++) {
                    vwide a = {.first = (vu64)permute(p.a[item], rows + from)};
                    if (p.kind == DOUBLES)
                        a = widen((vpair){(vu32)a.first, permute(p.a[1], rows + from)});
                    vwide b = load_elements(p.kind, p.b, item, from + lane % stride);
                    sum = accumulate(p, a, b, sum);
                }
            }
            if (flushes_results(p.flush, p.element))
                flush_sums(&sum, 1);
            store_elements(p.kind, p.d, sums, lane, sum);
        }
    }
}

WJ_INLINE void multiply_prepared(product p) {
    if (p.size == 4) {
        multiply_small(p);
        return;
    }
    unsigned vectors = p.kind == DOUBLES ? 1 : WJ_MIN(p.size / WJ_WIDTH, MAX_TILE_VECTORS);
    for (unsigned block = 0; block < p.size * p.blocks; block += p.size)
        for (unsigned column = 0; column < p.size; column += vectors * WJ_WIDTH)
            multiply_panel(p, vectors, block, column);
}

WJ_INLINE void multiply(wj_wave *wave, const wj_step *step, product p) {
    _Alignas(VECTOR_BYTES) wj_row a[MAX_ITEMS], b[MAX_ITEMS], c[MAX_SUM_ROWS];
    p.kind = p.element == WJ_ELEMENT_F64 ? DOUBLES : p.element == WJ_ELEMENT_I8 ? INTEGERS : FLOATS;
    p.items /= p.kind == INTEGERS ? 2 : 1; // From here on, a pair of bytes is one item.
    p.flush = (p.element == WJ_ELEMENT_F16 || p.element == WJ_ELEMENT_BF16) && step->matrix.flush;
    p.a = wj_at(wave, step->arg[0]);
    p.b = wj_at(wave, step->arg[1]);
    p.c = wj_at(wave, step->arg[2]);
    p.d = wj_at(wave, step->result);
    p.a = prepare_input(p, step->matrix, true, a);
    p.b = prepare_input(p, step->matrix, false, b);
    if (WJ_UNLIKELY(sums_are_shifted(step)))
        p.c = memcpy(c, p.c, sizeof *c * sum_rows(p));
    multiply_prepared(p);
}

#define NAME(size, blocks, element, items) multiply_##size##_##blocks##_##element##_##items
#define DEFINE(n, count, type, per_lane)                                                           \
    __attribute__((noinline)) static const wj_step *NAME(n, count, type, per_lane)(                \
        wj_wave * wave, const wj_step *step) {                                                     \
        multiply(                                                                                  \
            wave, step,                                                                            \
            (product){                                                                             \
                .size = n, .blocks = count, .element = WJ_ELEMENT_##type, .items = per_lane});     \
        return step + 1;                                                                           \
    }
SHAPES(DEFINE)

#define KEY(size, blocks, element, items) ((size) | (blocks) << 8 | (element) << 16 | (items) << 24)
#define CASE(size, blocks, element, items)                                                         \
    case KEY(size, blocks, WJ_ELEMENT_##element, items):                                           \
        return NAME(size, blocks, element, items)(wave, step);

const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_matrices)(wj_wave *wave, const wj_step *step) {
    wj_matrix shape = step->matrix;
    unsigned items = (unsigned)shape.depth * shape.size * shape.blocks / WJ_MAX_LANES;
    switch (KEY(shape.size, shape.blocks, shape.element, items)) {
        SHAPES(CASE)
    default: wj_fatal("no matrix kernel has size %u and depth %u", shape.size, shape.depth);
    }
}
