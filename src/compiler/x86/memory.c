// Direct loads and stores. R8 holds the address of the strip's first lane.
#include "compiler/x86/emitter.h"

enum { STRIP_BITS = 3, LANES_AHEAD = 512 };

static const wj_gpr step_registers[STRIP_BITS] = {RDI, R10, R11};

typedef struct {
    int32_t offset;
    int32_t steps[STRIP_BITS];
    unsigned varying; // The steps that are in registers instead, by bit.
    unsigned repeats; // Those that are 0.
} layout;

static void find_first_lane(wj_quick *q, const wj_node *node) {
    wj_bytes *code = &q->strip.scalar_code;
    wj_value form = node->arg[WJ_ARG_INDEX], base = node->arg[WJ_ARG_BASE];
    if (form == q->addressed_form && base == q->addressed_base)
        return;
    if (form != q->addressed_form)
        wj_form_in_strip(q, form, R9);
    q->addressed_form = form;
    q->addressed_base = base;
    wj_x86(code, MOV | WIDE, R8, wj_home_of(q, base));
    wj_x86(code, ADD | WIDE, R8, wj_in(R9));
    if (node->access.space == WJ_SPACE_SCRATCH && q->unit->scope == WJ_SCOPE_WORKGROUP) {
        wj_x86(code, ADD | WIDE, R8, WJ_IN_WAVE(WAVE, scratch)); // It was found in the leader's.
        wj_x86(code, SUB | WIDE, R8, WJ_IN_WAVE(LEADER, scratch));
    }
}

static bool is_dense(const layout *l, unsigned bytes, unsigned bits) {
    bool dense = true;
    for (unsigned bit = 0; bit < bits; bit++)
        dense &= l->steps[bit] == (int32_t)(bytes << bit);
    return dense;
}

static layout locate(wj_quick *q, const wj_node *node) {
    layout l = {.offset = node->access.offset};
    unsigned bytes = node->access.bytes;
    find_first_lane(q, node);
    for (unsigned bit = 0; bit < STRIP_BITS; bit++) {
        wj_quick_step step = wj_step_of(q, node->arg[WJ_ARG_INDEX], bit);
        l.steps[bit] = step.constant;
        l.varying |= (unsigned)!step.is_constant << bit;
        l.repeats |= (unsigned)(step.is_constant && !step.constant) << bit;
        if (!step.is_constant)
            wj_x86(&q->strip.scalar_code, MOVSXD, step_registers[bit],
                   wj_home_of_piece(q, step.piece, false));
    }
    // Workgroups run in the order of x, so the next ones will want what follows.
    if (node->access.space == WJ_SPACE_GLOBAL && is_dense(&l, bytes, STRIP_BITS))
        for (unsigned line = 0; line < WJ_STRIP_LANES * bytes; line += 64)
            wj_x86(&q->strip.scalar_code, PREFETCH, 0,
                   wj_from(R8, (int64_t)l.offset + LANES_AHEAD * bytes + line));
    return l;
}

// It lasts until the next call.
static wj_rm address_of(wj_quick *q, const layout *l, unsigned lane, unsigned ahead) {
    wj_rm address = wj_from(R8, (int64_t)l->offset + ahead);
    WJ_FOR_LANES (bit, lane) {
        address.offset += l->steps[bit];
        if (!(l->varying >> bit & 1))
            continue;
        if (address.index != NO_INDEX) {
            wj_x86(&q->strip.scalar_code, LEA, RSI, wj_past(address, -address.offset));
            address.base = RSI;
        }
        address.index = (uint8_t)step_registers[bit];
    }
    return address;
}

// Puts what each of `lanes` finds into as many equal shares of a vector.
static wj_vector broadcast_each(wj_quick *q, const layout *l, uint32_t opcode, unsigned lanes,
                                unsigned ahead) {
    unsigned share = WJ_STRIP_LANES / (unsigned)__builtin_popcount(lanes), next = 0;
    unsigned places[WJ_STRIP_LANES] = {0};
    WJ_FOR_LANES (lane, lanes)
        places[lane & ~l->repeats] |= (unsigned)wj_low_bits(share) << share * next++;
    wj_vector all = 0;
    for (unsigned lane = 0; lane < WJ_STRIP_LANES; lane++) {
        if (!places[lane])
            continue;
        wj_vector one = wj_v_load(q, opcode, address_of(q, l, lane, ahead));
        all = all ? wj_v_byte(q, VPBLENDD, all, one, places[lane]) : one;
    }
    return all;
}

// Sixteen bytes from a lane, and above them those from four lanes on.
static wj_vector load_halves(wj_quick *q, const layout *l, unsigned lane) {
    wj_vector low = wj_v_load(q, VLOAD_HALF, address_of(q, l, lane, 0));
    return wj_strip_add(
        &q->strip,
        (wj_vector_op){VINSERTI128, low, .operand = address_of(q, l, lane + 4, 0), .byte = 1});
}

static void transpose(wj_quick *q, wj_vector x[4]) {
    wj_zipped first = wj_zip(&q->strip, x), second = wj_zip(&q->strip, x + 2);
    for (unsigned i = 0; i < 4; i++)
        x[i] = wj_v(q, i % 2 ? VUNPCKHPD : VUNPCKLPD, first.half[i / 2], second.half[i / 2]);
}

static wj_vector load_small(wj_quick *q, const layout *l, wj_access access) {
    static const uint32_t widens[][2] = {{VPMOVZXBD, VPMOVSXBD}, {VPMOVZXWD, VPMOVSXWD}};
    bool is_signed = access.flags & WJ_ACCESS_SIGNED;
    if (is_dense(l, access.bytes, STRIP_BITS))
        return wj_v_load(q, widens[access.bytes - 1][is_signed], address_of(q, l, 0, 0));
    wj_vector copies =
        broadcast_each(q, l, access.bytes == 1 ? VPBROADCASTB : VPBROADCASTW, 0xff, 0);
    return wj_v_shift(q, is_signed ? VPSRAD : VPSRLD, copies, 32 - 8U * access.bytes);
}

void wj_quick_load(wj_quick *q, const wj_node *node, wj_vector result[4]) {
    layout l = locate(q, node);
    unsigned bytes = node->access.bytes;
    bool has_many = __builtin_popcount(l.repeats) < 2;
    if (bytes < 4) {
        result[0] = load_small(q, &l, node->access);
    } else if (bytes == 4 && is_dense(&l, bytes, STRIP_BITS)) {
        result[0] = wj_v_load(q, VLOAD, address_of(q, &l, 0, 0));
    } else if (bytes == 8 && has_many) {
        wj_zipped zipped;
        for (unsigned i = 0; i < 2; i++)
            zipped.half[i] = is_dense(&l, bytes, 1)
                                 ? load_halves(q, &l, 2 * i)
                                 : broadcast_each(q, &l, VPBROADCASTQ, 0x33U << 2 * i, 0);
        wj_unzip(&q->strip, zipped, result);
    } else if (bytes == 16 && has_many) {
        for (unsigned i = 0; i < 4; i++)
            result[i] = load_halves(q, &l, i);
        transpose(q, result);
    } else {
        for (unsigned i = 0; i < bytes / 4; i++)
            result[i] = broadcast_each(q, &l, VPBROADCASTD, 0xff, 4 * i);
    }
}

// Puts the data into the frame, each lane's bytes together, and gives where those are.
static void take_apart(wj_quick *q, const wj_node *node, unsigned places[WJ_STRIP_LANES]) {
    unsigned dwords = (node->access.bytes + 3U) / 4, count = dwords == 3 ? 4 : dwords;
    wj_vector x[4];
    for (unsigned i = 0; i < count; i++)
        x[i] = wj_vector_of(q, (wj_piece){node->arg[WJ_ARG_DATA], i % dwords});
    if (count == 2)
        memcpy(x, wj_zip(&q->strip, x).half, 2 * sizeof *x);
    else if (count == 4)
        transpose(q, x);
    for (unsigned i = 0; i < count; i++)
        wj_v_store(q, x[i], wj_past(WJ_IN_FRAME(lanes), i * WJ_STRIP_BYTES));
    for (unsigned lane = 0, each = 4 / count; lane < WJ_STRIP_LANES; lane++)
        places[lane] = lane % 4 / each * WJ_STRIP_BYTES + lane / 4 * 16 + lane % each * 4 * count;
}

static void copy_lane(wj_bytes *code, wj_rm to, wj_rm from, unsigned bytes) {
    static const uint32_t stores[] = {
        [1] = STORE_BYTE, [2] = STORE_WORD, [4] = STORE, [8] = STORE | WIDE};
    if (bytes == 16) {
        wj_x86(code, VLOAD_HALF, WJ_SPARE_VECTOR_REGISTER, from);
        wj_x86(code, VSTORE_HALF, WJ_SPARE_VECTOR_REGISTER, to);
    }
    for (unsigned done = 0, size; bytes < 16 && done < bytes; done += size) {
        size = WJ_MIN(bytes - done, 8U);
        wj_x86(code, MOV | (size == 8 ? WIDE : 0), RAX, wj_past(from, done));
        wj_x86(code, stores[size], RAX, wj_past(to, done));
    }
}

// Lanes go in their order, so that the highest wins.
static void store_lanes(wj_quick *q, const wj_node *node, const layout *l, wj_vector mask) {
    wj_bytes *code = &q->strip.scalar_code;
    unsigned places[WJ_STRIP_LANES];
    take_apart(q, node, places);
    if (mask)
        wj_v(q, VMOVMSKPS, 0, mask);
    for (unsigned lane = 0; lane < WJ_STRIP_LANES; lane++) {
        wj_label after = {0};
        if (!mask && l->repeats & ~lane) // A higher lane has the same address.
            continue;
        if (mask) {
            wj_x86_k(code, TEST_BYTE_K, wj_in(RCX), 1 << lane);
            wj_jump_if(code, EQUAL, &after);
        }
        copy_lane(code, address_of(q, l, lane, 0), wj_past(WJ_IN_FRAME(lanes), places[lane]),
                  node->access.bytes);
        wj_bind(code, &after);
    }
}

void wj_quick_store(wj_quick *q, const wj_node *node) {
    wj_value lanes = node->arg[WJ_ARG_MASK];
    wj_vector mask =
        wj_holds_in_stage(q->plan, q->stage, lanes) ? 0 : wj_vector_of(q, (wj_piece){lanes, 0});
    layout l = locate(q, node);
    if (node->access.bytes != 4 || !is_dense(&l, 4, STRIP_BITS)) {
        store_lanes(q, node, &l, mask);
        return;
    }
    wj_vector data = wj_vector_of(q, (wj_piece){node->arg[WJ_ARG_DATA], 0});
    wj_rm address = address_of(q, &l, 0, 0);
    if (mask && node->access.space == WJ_SPACE_GLOBAL)
        wj_strip_add(&q->strip, (wj_vector_op){VPMASKMOVD, mask, data, .operand = address});
    else // Where no other thread can look, the lanes that are left out get their old bytes again.
        wj_v_store(q, mask ? wj_v_select(q, mask, data, wj_v_load(q, VLOAD, address)) : data,
                   address);
}
