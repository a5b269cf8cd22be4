// The matrix instructions that multiply one pair of matrices: gfx942's and later MFMA, and WMMA.
//
// They differ in formats and layouts, so both inputs are first unpacked to f32, in order of depth,
// and one micro-kernel serves them all. That includes integers, whose products sum to less than
// 2^24 and so are exact. dense.c has quicker code for the commonest.
#include "backend/cpu/handlers/simd/matrices.h"
#include "ir/elements.h"

enum { MAX_SIZE = 32, MAX_INPUT = 2048, MAX_SUM_ROWS = 16, SCALED_DEPTH = 32 };
enum { TILE_ROWS = WJ_WIDTH == 16 ? 8 : 4, MAX_TILE_VECTORS = 2 };

typedef struct {
    _Alignas(VECTOR_BYTES) uint32_t a[MAX_INPUT], b[MAX_INPUT];
    uint32_t partners[MAX_INPUT / 2]; // Sparse: where in `b` each element of A finds its depth.
    uint32_t tiles[MAX_SIZE / TILE_ROWS], places[TILE_ROWS]; // Of sums, and of a tile's rows.
    wj_row a_scales, b_scales;
    wj_row saved_sums[MAX_SUM_ROWS];
    const uint32_t *c;
    uint32_t *d;
    unsigned depth; // Of A, as it is stored.
    unsigned step;  // How many products are added to the sums at a time.
    bool clamp;
} product;

typedef enum { FLOATS, INTEGERS, SCALED } arithmetic;

WJ_INLINE vu32 add_integers(vu32 products, vu32 c, bool clamp) {
    vu32 more = (vu32) __builtin_convertvector((vf32)products, vi32), sum = c + more;
    if (!clamp)
        return sum;
    return choose((vi32)((c ^ sum) & (more ^ sum)) < 0, (c >> 31) + INT32_MAX, sum);
}

// The power is applied in two halves, since f32 cannot hold the product of two scales.
WJ_INLINE vu32 add_scaled(vu32 products, vu32 c, vu32 a_scale, vu32 b_scale) {
    vu32 both = (a_scale & 0xff) + (b_scale & 0xff);
    both = choose((vi32)both < 2, splat(2), both); // Anything so small is lost either way.
    vi32 is_nan = ((a_scale & 0xff) == 0xff) | ((b_scale & 0xff) == 0xff);
    vu32 rest = choose(is_nan, splat(QUIET_NAN), (both - (both >> 1)) << 23);
    return fused32(multiply32(products, both >> 1 << 23), rest, c);
}

// Adds the products from depth `first` to `end` to some rows and columns of the sums.
WJ_INLINE void multiply_tile(const product *p, unsigned size, arithmetic kind, bool sparse,
                             unsigned row, unsigned column, unsigned first, unsigned end) {
    unsigned vectors = WJ_MIN(size / WJ_WIDTH, MAX_TILE_VECTORS);
    vu32 tile[TILE_ROWS * MAX_TILE_VECTORS];
    const uint32_t *c = p->c + p->tiles[row / TILE_ROWS] + column;
    uint32_t *d = p->d + p->tiles[row / TILE_ROWS] + column;
    UNROLLED
    for (unsigned i = 0; i < TILE_ROWS * vectors; i++)
        tile[i] =
            kind == FLOATS ? load(c + p->places[i / vectors] + i % vectors * WJ_WIDTH) : splat(0);
    for (size_t k = (size_t)first * size; k < (size_t)end * size; k += size) {
        const uint32_t *a = p->a + k + row, *partners = p->partners + k + row;
        UNROLLED
        for (unsigned i = 0; i < TILE_ROWS * vectors; i++) {
            const uint32_t *b = p->b + (sparse ? partners[i / vectors] : k) + column;
            tile[i] = fused32(splat(a[i / vectors]), load(b + i % vectors * WJ_WIDTH), tile[i]);
        }
    }
    UNROLLED
    for (unsigned i = 0; i < TILE_ROWS * vectors; i++) {
        unsigned across = i % vectors * WJ_WIDTH, place = p->places[i / vectors] + across;
        unsigned scales = first / SCALED_DEPTH * size;
        if (kind == INTEGERS)
            tile[i] = add_integers(tile[i], load((first ? d : c) + place), p->clamp);
        if (kind == SCALED)
            tile[i] = add_scaled(tile[i], load((first ? d : c) + place),
                                 splat(p->a_scales[scales + row + i / vectors]),
                                 load(p->b_scales + scales + column + across));
        store(d + place, tile[i]);
    }
}

WJ_INLINE void multiply_all(const product *p, unsigned size, arithmetic kind, bool sparse) {
    unsigned step = p->step;
    for (unsigned first = 0; first < p->depth; first += step)
        for (unsigned row = 0; row < size; row += TILE_ROWS)
            for (unsigned column = 0; column < size; column += MAX_TILE_VECTORS * WJ_WIDTH)
                multiply_tile(p, size, kind, sparse, row, column, first, first + step);
}

WJ_INLINE void multiply_sized(product *p, wj_matrix shape, unsigned lanes, unsigned size) {
    arrangement sums = {shape.layout, lanes, size};
    for (unsigned row = 0; row < TILE_ROWS; row++)
        p->places[row] = place_of_row(sums, row);
    for (unsigned row = 0; row < size; row += TILE_ROWS)
        p->tiles[row / TILE_ROWS] = place_of_row(sums, row);
    bool integers = !wj_element_format_of(shape.element).fraction;
    if (shape.scaled)
        multiply_all(p, size, SCALED, false);
    else if (integers && shape.sparse)
        multiply_all(p, size, INTEGERS, true);
    else if (integers)
        multiply_all(p, size, INTEGERS, false);
    else if (shape.sparse)
        multiply_all(p, size, FLOATS, true);
    else
        multiply_all(p, size, FLOATS, false);
}

const wj_step *WJ_FOR_THIS_SIMD(wj_multiply_tiles)(wj_wave *wave, const wj_step *step) {
    wj_matrix shape = step->matrix;
    arrangement inputs = {shape.layout, wave->lanes, shape.size};
    product p;
    p.depth = shape.depth >> shape.sparse;
    p.c = wj_at(wave, step->arg[2]);
    p.clamp = shape.clamp && may_saturate(inputs, (const wj_row *)p.c);
    p.step = shape.scaled ? SCALED_DEPTH : p.clamp ? saturation_step(shape) : p.depth;
    p.d = wj_at(wave, step->result);
    WJ_FOR_THIS_SIMD(wj_unpack_input)(shape.element, inputs, p.depth, wj_at(wave, step->arg[0]),
                                      p.a);
    WJ_FOR_THIS_SIMD(wj_unpack_input)(shape.b_element, inputs, shape.depth,
                                      wj_at(wave, step->arg[1]), p.b);
    if (shape.sparse)
        WJ_FOR_THIS_SIMD(wj_find_partners)(shape, inputs, wj_at(wave, step->arg[3]), p.partners);
    if (shape.scaled) {
        memcpy(p.a_scales, wj_at(wave, step->arg[3]), sizeof p.a_scales);
        memcpy(p.b_scales, wj_at(wave, step->arg[4]), sizeof p.b_scales);
    }
    if (shape.flush || WJ_UNLIKELY(sums_are_shifted(step)))
        p.c = memcpy(p.saved_sums, p.c, step->dwords * sizeof(wj_row));
    if (shape.flush) { // No f16 is a subnormal f32.
        flush_all(p.a, p.depth * shape.size);
        flush_all(p.b, p.depth * shape.size);
        flush_all(*p.saved_sums, step->dwords * WJ_MAX_LANES);
    }
    if (shape.size == 16)
        multiply_sized(&p, shape, wave->lanes, 16);
    else
        multiply_sized(&p, shape, wave->lanes, MAX_SIZE);
    for (unsigned row = 0; shape.flush && row < step->dwords; row++)
        flush_all(p.d + row * WJ_MAX_LANES, wave->lanes);
    return step + 1;
}
