// The matrix instructions that multiply one pair of matrices: gfx942's and later MFMA, and WMMA.
//
// They differ in formats and layouts, so both inputs are first unpacked to f32, in order of depth,
// and one micro-kernel serves them all. That includes integers, whose products sum to less than
// 2^24 and so are exact. dense.c has quicker code for the commonest.
#include "backend/cpu/handlers/simd/matrices.h"
#include "ir/elements.h"

enum { MAX_SIZE = 32, MAX_INPUT = 2048, MAX_SUM_ROWS = 16, SCALED_DEPTH = 32 };
enum { TILE_ROWS = WJ_WIDTH == 16 ? 8 : 4, MAX_TILE_VECTORS = 2, QUIET_NAN = 0x7fc00000 };

typedef struct {
    _Alignas(VECTOR_BYTES) uint32_t a[MAX_INPUT], b[MAX_INPUT];
    uint32_t partners[MAX_INPUT / 2]; // Sparse: where in `b` each element of A finds its depth.
    uint32_t tiles[MAX_SIZE / TILE_ROWS], places[TILE_ROWS]; // Of sums, and of a tile's rows.
    wj_row a_scales, b_scales;
    wj_row saved_sums[MAX_SUM_ROWS];
    const uint32_t *c;
    uint32_t *d;
    unsigned depth; // Of A, as it is stored.
    bool clamp;
} product;

typedef enum { FLOATS, INTEGERS, SCALED } arithmetic;

WJ_INLINE vu32 from_integers(vu32 x) {
    return (vu32) __builtin_convertvector((vi32)x, vf32);
}

WJ_INLINE vu32 from_small_floats(wj_element_format format, vu32 x) {
    uint32_t sign = wj_element_sign(format), largest = wj_element_largest(format);
    vi32 size = (vi32)(x & (sign - 1));
    vf32 step = (vf32)splat(wj_f32_power(1 - format.bias - format.fraction));
    vu32 bits = choose(size < 1 << format.fraction, (vu32)((vf32)from_integers((vu32)size) * step),
                       ((vu32)size << (23 - format.fraction)) + wj_f32_power(-format.bias));
    if (format.specials == WJ_SPECIALS_TOP_NAN)
        bits = choose(size > (int32_t)largest, splat(QUIET_NAN), bits);
    if (format.specials == WJ_SPECIALS_ONE_NAN)
        bits = choose((x & (2 * sign - 1)) == sign, splat(QUIET_NAN), bits);
    return bits | (x & sign) << (32 - format.width);
}

// The element in the low bits, as an f32.
WJ_INLINE vu32 widen_element(wj_element element, vu32 x) {
    unsigned width = wj_element_format_of(element).width;
    switch (element) {
    case WJ_ELEMENT_XF32: return choose((vi32)(x & INT32_MAX) > 0x7f800000, x, x & 0xffffe000);
    case WJ_ELEMENT_F16: return from_half(x);
    case WJ_ELEMENT_BF16: return x << 16;
    case WJ_ELEMENT_BF8: return from_half(x << 8);
    case WJ_ELEMENT_I8:
    case WJ_ELEMENT_I4: return from_integers((vu32)((vi32)(x << (32 - width)) >> (32 - width)));
    case WJ_ELEMENT_U8:
    case WJ_ELEMENT_U4: return from_integers(x & ((1U << width) - 1));
    default: return from_small_floats(wj_element_format_of(element), x);
    }
}

WJ_INLINE void unpack_as(wj_element element, arrangement shape, unsigned depth, const wj_row *rows,
                         uint32_t *to) {
    unsigned width = wj_element_format_of(element).width, size = shape.size;
    unsigned batch = width == 6 ? 16 : 32 / width; // Items that fill whole dwords, within a run.
    dealing how = deal_input(shape, depth, width);
    for (unsigned first = 0; first < depth >> how.groups; first += batch) {
        const wj_row *from = rows + first * width / 32;
        for (unsigned group = 0; group < 1U << how.groups; group++) {
            uint32_t *run = to + depth_of(how, first, group) * size;
            FOR_VECTORS (index, size) {
                UNROLLED
                for (unsigned bit = 0; bit < batch * width; bit += width) {
                    vu32 x = load(from[bit / 32] + group * size + index) >> bit % 32;
                    if (bit % 32 + width > 32)
                        x |= load(from[bit / 32 + 1] + group * size + index) << (32 - bit % 32);
                    store(run + bit / width * size + index, widen_element(element, x));
                }
            }
        }
    }
}

static void unpack(wj_element element, arrangement shape, unsigned depth, const wj_row *rows,
                   uint32_t *to) {
    switch (element) {
#define CASE(name)                                                                                 \
    case WJ_ELEMENT_##name: unpack_as(WJ_ELEMENT_##name, shape, depth, rows, to); break
        CASE(XF32);
        CASE(F16);
        CASE(BF16);
        CASE(FP8);
        CASE(BF8);
        CASE(FP8_FNUZ);
        CASE(BF8_FNUZ);
        CASE(FP6);
        CASE(BF6);
        CASE(FP4);
        CASE(I8);
        CASE(U8);
        CASE(I4);
        CASE(U4);
#undef CASE
    case WJ_ELEMENT_F32:
    case WJ_ELEMENT_F64: break; // Only WJ_LAYOUT_BLOCKS has these.
    }
}

// Each pair in A stands for four depths, and two bits for each item say which one it is.
static void find_partners(product *p, wj_element element, arrangement shape,
                          const uint32_t *indices) {
    dealing how = deal_input(shape, p->depth, wj_element_format_of(element).width);
    for (unsigned item = 0; item < p->depth >> how.groups; item++) {
        for (unsigned group = 0; group < 1U << how.groups; group++) {
            unsigned k = depth_of(how, item, group);
            FOR_VECTORS (row, shape.size) {
                vu32 chosen = load(indices + group * shape.size + row) >> 2 * item & 3;
                store(p->partners + k * shape.size + row, (k / 2 * 4 + chosen)
                                                              << logarithm(shape.size));
            }
        }
    }
}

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
            tile[i] = add_integers(tile[i], load(c + place), p->clamp);
        if (kind == SCALED)
            tile[i] = add_scaled(tile[i], load((first ? d : c) + place),
                                 splat(p->a_scales[scales + row + i / vectors]),
                                 load(p->b_scales + scales + column + across));
        store(d + place, tile[i]);
    }
}

WJ_INLINE void multiply_all(const product *p, unsigned size, arithmetic kind, bool sparse) {
    unsigned step = kind == SCALED ? SCALED_DEPTH : p->depth;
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
    p.clamp = shape.clamp;
    p.c = wj_at(wave, step->arg[2]);
    p.d = wj_at(wave, step->result);
    unpack(shape.element, inputs, p.depth, wj_at(wave, step->arg[0]), p.a);
    unpack(shape.b_element, inputs, shape.depth, wj_at(wave, step->arg[1]), p.b);
    if (shape.sparse)
        find_partners(&p, shape.element, inputs, wj_at(wave, step->arg[3]));
    if (shape.scaled) {
        memcpy(p.a_scales, wj_at(wave, step->arg[3]), sizeof p.a_scales);
        memcpy(p.b_scales, wj_at(wave, step->arg[4]), sizeof p.b_scales);
    }
    if (WJ_UNLIKELY(sums_are_shifted(step)))
        p.c = memcpy(p.saved_sums, p.c, step->dwords * sizeof(wj_row));
    if (shape.size == 16)
        multiply_sized(&p, shape, wave->lanes, 16);
    else
        multiply_sized(&p, shape, wave->lanes, MAX_SIZE);
    return step + 1;
}
