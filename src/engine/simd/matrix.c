// Matrix instructions, as register-blocked micro-kernels.
//
// Element (row or column n, depth k) of block b of an input is item k % items of lane
// n + size * (b + blocks * (k / items)). The inputs are first unpacked to one row for each item, or
// two for doubles. A run of columns is then contiguous in B and in the sums alike, and only A needs
// broadcasting.
#include "engine/simd/vector.h"

enum { MAX_ITEMS = 4, MAX_SUM_ROWS = 32, TILE_ROWS = 4, TILE_VECTORS = WJ_WIDTH < 16 ? 2 : 1 };

typedef enum { FLOATS, DOUBLES, INTEGERS } arithmetic;

typedef struct {
    wj_matrix shape;
    unsigned items;
    const wj_row *a, *b, *c;
    wj_row *d;
} product;

WJ_INLINE vu32 flush_subnormal(vu32 x, uint32_t exponent, uint32_t sign) {
    return choose((x & exponent) == 0, x & sign, x);
}

WJ_INLINE vu32 unpack_item(wj_matrix shape, const wj_row *rows, unsigned item, unsigned lane) {
    if (shape.element == WJ_ELEMENT_I8)
        return (vu32)((vi32)(load(rows[item / 4] + lane) << (24 - item % 4 * 8)) >> 24);
    if (shape.element == WJ_ELEMENT_F32 || shape.element == WJ_ELEMENT_F64)
        return load(rows[item] + lane);
    vu32 x = load(rows[item / 2] + lane) >> item % 2 * 16;
    bool brain = shape.element == WJ_ELEMENT_BF16;
    if (shape.flush)
        x = flush_subnormal(x, brain ? 0x7f80 : 0x7c00, 0x8000);
    return brain ? x << 16 : from_half(x);
}

// The lane that supplies this one's element of B.
static unsigned b_source(unsigned pattern, unsigned lane) {
    switch (pattern) {
    case 1:
    case 2: return lane % 32 + 32 * (pattern - 1);
    case 3: return (lane + 16) % 64;
    default: return lane % 16 + 16 * (pattern - 4);
    }
}

static unsigned a_source(wj_matrix shape, unsigned lane) {
    unsigned group = (1U << shape.cbsz) - 1;
    return (lane % shape.size +
            ((lane / shape.size & ~group) | (shape.abid & group)) * shape.size) %
           64;
}

static const wj_row *unpack(wj_matrix shape, unsigned count, const wj_row *rows, bool is_a,
                            wj_row *room) {
    bool moves_lanes = is_a ? shape.cbsz : shape.blgp;
    for (unsigned item = 0; item < count; item++) {
        FOR_VECTORS (lane, WJ_MAX_LANES)
            store(room[item] + lane, unpack_item(shape, rows, item, lane));
        if (!moves_lanes)
            continue;
        wj_row original;
        memcpy(original, room[item], sizeof original);
        for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
            room[item][lane] = original[is_a ? a_source(shape, lane) : b_source(shape.blgp, lane)];
    }
    return room;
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

WJ_INLINE vwide accumulate(arithmetic kind, vwide a, vwide b, vwide sum) {
    if (kind == DOUBLES)
        return (vwide){fused64(a.first, b.first, sum.first),
                       fused64(a.second, b.second, sum.second)};
    vu32 x = (vu32)a.first, y = (vu32)b.first, z = (vu32)sum.first;
    return (vwide){.first = (vu64)(kind == FLOATS ? fused32(x, y, z) : x * y + z)};
}

// Four registers of sums in `vectors` vectors from `lane`. They are rows `row` onwards of the
// block, `row_step` apart; `column` and `row` count from the block's first lane in the inputs.
WJ_INLINE void multiply_tile(const product *p, arithmetic kind, unsigned vectors, unsigned sums,
                             unsigned lane, unsigned row, unsigned row_step, unsigned column) {
    vwide tile[TILE_ROWS][TILE_VECTORS];
#define FOR_TILE                                                                                   \
    _Pragma("GCC unroll 4") for (unsigned r = 0; r < TILE_ROWS; r++)                               \
        _Pragma("GCC unroll 2") for (unsigned v = 0; v < vectors; v++)
    FOR_TILE
    tile[r][v] = load_elements(kind, p->c, sums + r, lane + v * WJ_WIDTH);
    unsigned stride = (unsigned)p->shape.size * p->shape.blocks;
    for (unsigned from = 0; from < WJ_MAX_LANES; from += stride)
        for (unsigned item = 0; item < p->items; item++)
            FOR_TILE
    tile[r][v] =
        accumulate(kind, broadcast_element(kind, p->a, item, from + row + r * row_step),
                   load_elements(kind, p->b, item, from + column + v * WJ_WIDTH), tile[r][v]);
    FOR_TILE
    store_elements(kind, p->d, sums + r, lane + v * WJ_WIDTH, tile[r][v]);
#undef FOR_TILE
}

// Sizes 16 and 32. Each group of `size` lanes holds four rows in four registers; the rows are
// consecutive, except for doubles, where the groups interleave.
WJ_INLINE void multiply_large(const product *p, arithmetic kind) {
    unsigned size = p->shape.size, vectors = kind == DOUBLES ? 1 : TILE_VECTORS;
    unsigned sums = 0, groups = WJ_MAX_LANES / size;
    for (unsigned block = 0; block < size * p->shape.blocks; block += size)
        for (unsigned row = 0; row < size; row += TILE_ROWS * groups, sums += TILE_ROWS)
            for (unsigned group = 0; group < groups; group++)
                for (unsigned column = 0; column < size; column += vectors * WJ_WIDTH)
                    multiply_tile(p, kind, vectors, sums, group * size + column,
                                  block + row + (kind == DOUBLES ? group : group * TILE_ROWS),
                                  kind == DOUBLES ? groups : 1, block + column);
}

// Size 4: a block has four lanes. Its rows are registers, or for doubles groups of 16 lanes.
WJ_INLINE void multiply_small(const product *p, arithmetic kind) {
    unsigned stride = 4U * p->shape.blocks, registers = kind == DOUBLES ? 1 : 4;
    for (unsigned sums = 0; sums < registers; sums++) {
        FOR_VECTORS (lane, WJ_MAX_LANES) {
            vwide sum = load_elements(kind, p->c, sums, lane);
            vu32 rows = (lane_numbers() & ~3U) + lane % stride + sums + lane / stride;
            for (unsigned from = 0; from < WJ_MAX_LANES; from += stride) {
                for (unsigned item = 0; item < p->items; item++) {
                    vwide a = {.first = (vu64)permute(p->a[item], rows + from)};
                    if (kind == DOUBLES)
                        a = widen((vpair){(vu32)a.first, permute(p->a[1], rows + from)});
                    sum = accumulate(kind, a, load_elements(kind, p->b, item, from + lane % stride),
                                     sum);
                }
            }
            store_elements(kind, p->d, sums, lane, sum);
        }
    }
}

WJ_INLINE void multiply(const product *p, arithmetic kind) {
    if (p->shape.size == 4)
        multiply_small(p, kind);
    else
        multiply_large(p, kind);
}

static const wj_row *flush_sums(const wj_row *from, unsigned count, wj_row *to) {
    for (unsigned i = 0; i < count; i++)
        FOR_VECTORS (lane, WJ_MAX_LANES)
            store(to[i] + lane, flush_subnormal(load(from[i] + lane), 0x7f800000, 0x80000000));
    return to;
}

const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_matrices)(wj_wave *wave, const wj_step *step) {
    wj_matrix shape = step->matrix;
    product p = {.shape = shape,
                 .items = (unsigned)shape.depth * shape.size * shape.blocks / WJ_MAX_LANES,
                 .c = wj_at(wave, step->arg[2]),
                 .d = wj_at(wave, step->result)};
    _Alignas(VECTOR_BYTES) wj_row a[MAX_ITEMS], b[MAX_ITEMS], c[MAX_SUM_ROWS];
    unsigned input_rows = shape.element == WJ_ELEMENT_F64 ? 2 * p.items : p.items;
    p.a = unpack(shape, input_rows, wj_at(wave, step->arg[0]), true, a);
    p.b = unpack(shape, input_rows, wj_at(wave, step->arg[1]), false, b);
    if (shape.flush)
        p.c = flush_sums(p.c, step->dwords, c);
    else if (p.c != p.d && p.c < p.d + step->dwords && p.d < p.c + step->dwords)
        p.c = memcpy(c, p.c, sizeof *c * step->dwords);
    if (shape.element == WJ_ELEMENT_F64)
        multiply(&p, DOUBLES);
    else if (shape.element == WJ_ELEMENT_I8)
        multiply(&p, INTEGERS);
    else
        multiply(&p, FLOATS);
    if (shape.flush)
        flush_sums(p.d, step->dwords, p.d);
    return step + 1;
}
