#include "compiler/ptx/matrix.h"

#include "compiler/ptx/arithmetic.h"
#include "compiler/ptx/lanes.h"
#include "ir/elements.h"
#include "ir/matrix_layout.h"

// Which sum a lane holds in a register.
typedef struct {
    uint8_t block, row, column;
} position;

static unsigned width_of(wj_element element) {
    return wj_element_format_of(element).width;
}

bool wj_ptx_has_matrix(wj_matrix shape) {
    return !shape.sparse && !shape.scaled && width_of(shape.element) != 6 &&
           width_of(shape.b_element) != 6;
}

static position position_of(wj_matrix shape, unsigned lanes, unsigned sum, unsigned lane) {
    unsigned size = shape.size, column = lane % size, groups = lanes / size, row = 0;
    if (shape.layout != WJ_LAYOUT_BLOCKS) {
        while (place_of_row((arrangement){shape.layout, lanes, size}, row) !=
               sum * WJ_MAX_LANES + lane - column)
            row++;
        return (position){0, row, column};
    }
    if (size == 4)
        return (position){lane % (4U * shape.blocks) / 4, sum + lane / (4U * shape.blocks), column};
    unsigned in_block = size * size / lanes, within = sum % in_block;
    row = shape.element == WJ_ELEMENT_F64 ? lane / size + within * groups
                                          : (within / 4 * groups + lane / size) * 4 + within % 4;
    return (position){sum / in_block, row, column};
}

// Where a depth of an input lies: its item, and the lane of row or column 0 of block 0.
typedef struct {
    unsigned item, lane;
} origin;

static origin origin_of(wj_matrix shape, unsigned lanes, wj_element element, unsigned depth) {
    if (shape.layout == WJ_LAYOUT_BLOCKS) {
        unsigned span = (unsigned)shape.size * shape.blocks, items = shape.depth * span / lanes;
        return (origin){depth % items, depth / items * span};
    }
    dealing how =
        deal_input((arrangement){shape.layout, lanes, shape.size}, shape.depth, width_of(element));
    unsigned index = 0, groups = 1U << how.groups;
    while (depth_of(how, index / groups, index % groups) != depth)
        index++;
    return (origin){index / groups, index % groups * shape.size};
}

static wj_ptx widen_small_float(wj_ptx_text *t, wj_element_format format, wj_ptx code) {
    uint32_t sign = wj_element_sign(format);
    wj_ptx size = WJ_B32(t, "and.b32", code, wj_ptx_k(t, sign - 1));
    // As an f32 with the same fraction and exponent field, it is too small by a power of two.
    wj_ptx bits =
        WJ_B32(t, "mul.rn.f32", WJ_B32(t, "shl.b32", size, wj_ptx_k(t, 23U - format.fraction)),
               wj_ptx_format(t, "0f%08x", wj_f32_power(127 - format.bias)));
    wj_ptx is_nan = format.specials == WJ_SPECIALS_TOP_NAN
                        ? WJ_TEST(t, "setp.eq.u32", size, wj_ptx_k(t, sign - 1))
                    : format.specials == WJ_SPECIALS_ONE_NAN
                        ? WJ_TEST(t, "setp.eq.u32", code, wj_ptx_k(t, sign))
                        : wj_ptx_no;
    wj_ptx top =
        WJ_B32(t, "shl.b32", WJ_B32(t, "sub.u32", code, size), wj_ptx_k(t, 32U - format.width));
    return WJ_B32(t, "or.b32", WJ_B32(t, "selp.b32", "0x7fc00000", bits, is_nan), top);
}

// As an f32 or an integer.
static wj_ptx widen(wj_ptx_text *t, wj_element element, bool flushes, wj_ptx dword,
                    unsigned first) {
    wj_element_format format = wj_element_format_of(element);
    bool is_signed = element == WJ_ELEMENT_I8 || element == WJ_ELEMENT_I4;
    wj_ptx code = format.width == 32 ? dword
                                     : WJ_B32(t, is_signed ? "bfe.s32" : "bfe.u32", dword,
                                              wj_ptx_k(t, first), wj_ptx_k(t, format.width));
    if (flushes) {
        wj_ptx exponent = WJ_B32(t, "and.b32", code, wj_ptx_k(t, 0x8000 - (1U << format.fraction)));
        code = WJ_B32(t, "selp.b32", code, WJ_B32(t, "and.b32", code, "0x8000"),
                      WJ_TEST(t, "setp.ne.u32", exponent, "0"));
    }
    switch (element) {
    case WJ_ELEMENT_F32: return code;
    case WJ_ELEMENT_XF32:
        return WJ_B32(t, "selp.b32", code, WJ_B32(t, "and.b32", code, "0xffffe000"),
                      WJ_TEST(t, "setp.nan.f32", code, code));
    case WJ_ELEMENT_F16: return wj_ptx_widen_half(t, code);
    case WJ_ELEMENT_BF16: return WJ_B32(t, "shl.b32", code, "16");
    case WJ_ELEMENT_BF8: return wj_ptx_widen_half(t, WJ_B32(t, "shl.b32", code, "8"));
    default: return format.fraction ? widen_small_float(t, format, code) : code;
    }
}

// An element of A or B for each thread. It is widened before it moves, since many threads take it.
static wj_ptx fetch(wj_ptx_emitter *e, const wj_node *node, bool is_a, const position *positions,
                    unsigned depth) {
    wj_matrix shape = node->matrix;
    wj_element element = is_a ? shape.element : shape.b_element;
    origin from = origin_of(shape, e->request->lanes, element, depth);
    uint8_t lanes[WJ_WARP];
    for (unsigned thread = 0; thread < WJ_WARP; thread++) {
        position at = positions[thread];
        unsigned lane = from.lane + at.block * shape.size + (is_a ? at.row : at.column);
        lanes[thread] = (uint8_t)(is_a ? a_source(shape, lane) : b_source(shape.blgp, lane));
    }
    unsigned bit = from.item * width_of(element);
    const wj_ptx_slot *dwords = wj_ptx_slots(e, node->arg[!is_a]) + bit / 32;
    if (element == WJ_ELEMENT_F64)
        return wj_ptx_pair(e->t, wj_ptx_gather(e, dwords, lanes),
                           wj_ptx_gather(e, dwords + 1, lanes));
    wj_ptx_slot widened = {0};
    for (unsigned half = 0; half < e->halves; half++)
        widened.half[half] =
            widen(e->t, element, flushes_inputs(shape.flush, shape.layout, element),
                  dwords->half[half], bit % 32);
    return wj_ptx_gather(e, &widened, lanes);
}

// Leaves only the sign of a factor whose product is subnormal.
static wj_ptx flush_product(wj_ptx_text *t, wj_ptx a, wj_ptx b) {
    wj_ptx exponent = WJ_B32(t, "and.b32", WJ_B32(t, "mul.rn.f32", a, b), "0x7f800000");
    return WJ_B32(t, "selp.b32", a, WJ_B32(t, "and.b32", a, "0x80000000"),
                  WJ_TEST(t, "setp.ne.u32", exponent, "0"));
}

static wj_ptx sum_products(wj_ptx_emitter *e, const wj_node *node, unsigned sum, unsigned half) {
    wj_ptx_text *t = e->t;
    wj_matrix shape = node->matrix;
    bool doubles = shape.element == WJ_ELEMENT_F64;
    bool integers = !wj_element_format_of(shape.element).fraction;
    position positions[WJ_WARP];
    for (unsigned thread = 0; thread < WJ_WARP; thread++)
        positions[thread] = position_of(shape, e->request->lanes, sum, half * WJ_WARP + thread);
    const wj_ptx_slot *c = wj_ptx_slots(e, node->arg[2]) + (sum << doubles);
    wj_ptx total = doubles       ? wj_ptx_pair(t, c[0].half[half], c[1].half[half])
                   : shape.flush ? wj_ptx_flush(t, c->half[half])
                                 : c->half[half];
    const char *opcode = doubles ? "fma.rn.f64" : integers ? "mad.lo.s32" : "fma.rn.f32";
    unsigned step = shape.clamp ? saturation_step(shape) : shape.depth;
    for (unsigned first = 0; first < shape.depth; first += step) {
        wj_ptx part = shape.clamp ? "0" : total;
        for (unsigned depth = first; depth < first + step; depth++) {
            wj_ptx a = fetch(e, node, true, positions, depth);
            wj_ptx b = fetch(e, node, false, positions, depth);
            if (flushes_products(shape.flush, shape.layout, shape.element))
                a = flush_product(t, a, b);
            part = WJ_PURE(t, doubles ? WJ_PTX_B64 : WJ_PTX_B32, opcode, a, b, part);
        }
        total = shape.clamp ? WJ_B32(t, "add.sat.s32", total, part) : part;
    }
    return shape.flush && shape.element != WJ_ELEMENT_F16 ? wj_ptx_flush(t, total) : total;
}

void wj_ptx_multiply(wj_ptx_emitter *e, const wj_node *node, wj_ptx_slot *result) {
    unsigned dwords = node->matrix.element == WJ_ELEMENT_F64 ? 2 : 1;
    for (unsigned sum = 0; sum < node->dwords / dwords; sum++) {
        for (unsigned half = 0; half < e->halves; half++) {
            wj_ptx total = sum_products(e, node, sum, half);
            for (unsigned i = 0; i < dwords; i++)
                result[sum * dwords + i].half[half] =
                    dwords == 2 ? wj_ptx_dword(e->t, total, i) : total;
        }
    }
}
