// Atomics on the card's memory are its own instructions where it has them, and otherwise loops of
// compare-and-swap. The host performs those on its memory, through the slow path.
#include "compiler/ptx/memory.h"

#include "compiler/ptx/arithmetic.h"
#include "compiler/ptx/calls.h"

#define TEXT_OF(...) #__VA_ARGS__
#define QUOTED(macro) TEXT_OF(macro)

// The width follows the name. Some are only for one dword.
static const struct {
    const char *name;
    bool is_narrow;
} natives[WJ_ATOMIC_ADD_PACKED_BF16 + 1] = {
    [WJ_ATOMIC_SWAP] = {"exch.b", false},    [WJ_ATOMIC_COMPARE_SWAP] = {"cas.b", false},
    [WJ_ATOMIC_ADD] = {"add.u", false},      [WJ_ATOMIC_SUB] = {"add.u", false},
    [WJ_ATOMIC_MIN_S] = {"min.s", false},    [WJ_ATOMIC_MIN_U] = {"min.u", false},
    [WJ_ATOMIC_MAX_S] = {"max.s", false},    [WJ_ATOMIC_MAX_U] = {"max.u", false},
    [WJ_ATOMIC_AND] = {"and.b", false},      [WJ_ATOMIC_OR] = {"or.b", false},
    [WJ_ATOMIC_XOR] = {"xor.b", false},      [WJ_ATOMIC_INCREMENT] = {"inc.u", true},
    [WJ_ATOMIC_DECREMENT] = {"dec.u", true}, [WJ_ATOMIC_FADD] = {"add.f", false},
};

// One half's atomic, where the card performs it.
typedef struct {
    wj_ptx_text *t;
    wj_access access;
    unsigned bits;
    wj_ptx_type type;
    const char *space;
    wj_ptx at, lanes, data, data2, old;
} update;

static wj_ptx compute(const update *u, const char *name, wj_ptx a, wj_ptx b) {
    return WJ_PURE(u->t, u->type, wj_ptx_format(u->t, "%s%u", name, u->bits), a, b);
}

static wj_ptx test(const update *u, const char *relation, wj_ptx a, wj_ptx b) {
    return WJ_TEST(u->t, wj_ptx_format(u->t, "setp.%s%u", relation, u->bits), a, b);
}

static wj_ptx choose(const update *u, wj_ptx when, wj_ptx a, wj_ptx b) {
    return WJ_PURE(u->t, u->type, wj_ptx_format(u->t, "selp.b%u", u->bits), a, b, when);
}

static wj_ptx add_floats(const update *u, wj_ptx old) {
    if (!(u->access.flags & WJ_ACCESS_FLUSH))
        return compute(u, "add.rn.f", old, u->data);
    return wj_ptx_flush(
        u->t, compute(u, "add.rn.f", wj_ptx_flush(u->t, old), wj_ptx_flush(u->t, u->data)));
}

static wj_ptx add_bf16(const update *u, wj_ptx old) {
    wj_ptx_text *t = u->t;
    wj_ptx sums[2];
    for (unsigned i = 0; i < 2; i++) {
        const char *opcode = i ? "and.b32" : "shl.b32", *by = i ? "0xffff0000" : "16";
        wj_ptx sum =
            compute(u, "add.rn.f", WJ_B32(t, opcode, old, by), WJ_B32(t, opcode, u->data, by));
        wj_ptx bias = compute(u, "add.u", WJ_B32(t, "bfe.u32", sum, "16", "1"), "0x7fff");
        sums[i] =
            choose(u, test(u, "nan.f", sum, sum), "0x7fc00000", compute(u, "add.u", sum, bias));
    }
    return WJ_B32(t, "prmt.b32", sums[0], sums[1], "0x7632");
}

// What it leaves in memory. ir/ir.h has the rules.
static wj_ptx combine(const update *u, wj_ptx old) {
    wj_ptx data = u->data;
    switch (u->access.atomic) {
    case WJ_ATOMIC_REVERSE_SUB: return compute(u, "sub.u", data, old);
    case WJ_ATOMIC_INCREMENT:
        return choose(u, test(u, "ge.u", old, data), "0", compute(u, "add.u", old, "1"));
    case WJ_ATOMIC_DECREMENT: return compute(u, "min.u", compute(u, "sub.u", old, "1"), data);
    case WJ_ATOMIC_MASK_OR:
        return compute(u, "or.b", compute(u, "and.b", old, compute(u, "not.b", data, NULL)),
                       u->data2);
    case WJ_ATOMIC_WRAP:
        return choose(u, test(u, "ge.u", old, data), compute(u, "sub.u", old, data),
                      compute(u, "add.u", old, u->data2));
    case WJ_ATOMIC_SUB_CLAMP: return compute(u, "sub.u", old, compute(u, "min.u", old, data));
    case WJ_ATOMIC_FADD: return add_floats(u, old);
    case WJ_ATOMIC_FMIN:
    case WJ_ATOMIC_FMAX:
        return choose(
            u, test(u, "nan.f", data, data), old,
            compute(u, u->access.atomic == WJ_ATOMIC_FMIN ? "min.f" : "max.f", old, data));
    case WJ_ATOMIC_FCOMPARE_SWAP: return choose(u, test(u, "eq.f", old, u->data2), data, old);
    case WJ_ATOMIC_ADD_PACKED_F16: return WJ_B32(u->t, "add.rn.f16x2", old, data);
    default: return add_bf16(u, old);
    }
}

static void loop(const update *u, wj_ptx lanes) {
    wj_ptx_text *t = u->t;
    wj_ptx again = wj_ptx_label(t), done = wj_ptx_label(t), seen = wj_ptx_fresh(t, u->type);
    wj_ptx_line(t, "@!%s bra %s", lanes, done);
    t->is_conditional = true;
    wj_ptx_line(t, "ld.volatile%s.b%u %s, %s", u->space, u->bits, seen, u->at);
    wj_ptx_place(t, again);
    wj_ptx_line(t, "mov.b%u %s, %s", u->bits, u->old, seen);
    wj_ptx old = wj_ptx_copy(t, u->type, seen), next = combine(u, old);
    wj_ptx_line(t, "@%s atom%s.cas.b%u %s, %s, %s, %s", test(u, "ne.b", next, old), u->space,
                u->bits, seen, u->at, old, next);
    wj_ptx_line(t, "@%s bra %s", test(u, "ne.b", seen, old), again);
    t->is_conditional = false;
    wj_ptx_place(t, done);
    wj_ptx_line(t, QUOTED(WJ_PTX_REJOIN));
}

// The card's sum of f32 flushes subnormals in some memories and not in others. Neither an input nor
// the result can be one that matters if the addend is this large.
static wj_ptx sums_exactly(const update *u) {
    return WJ_TEST(u->t, "setp.ge.u32", WJ_B32(u->t, "and.b32", u->data, "0x7fffffff"),
                   "0x0d800000");
}

static void perform(const update *u) {
    wj_ptx_text *t = u->t;
    wj_atomic kind = u->access.atomic;
    wj_ptx is_native = !natives[kind].name || (natives[kind].is_narrow && u->bits > 32) ? wj_ptx_no
                       : kind == WJ_ATOMIC_FADD && u->bits == 32 ? sums_exactly(u)
                                                                 : wj_ptx_yes;
    wj_ptx operands = kind == WJ_ATOMIC_SUB ? compute(u, "neg.s", u->data, NULL)
                      : kind == WJ_ATOMIC_COMPARE_SWAP
                          ? wj_ptx_format(t, "%s, %s", u->data2, u->data)
                          : u->data;
    if (is_native != wj_ptx_no)
        wj_ptx_line(t, "%satom%s.%s%u %s, %s, %s", wj_ptx_if(t, wj_ptx_and(t, u->lanes, is_native)),
                    u->space, natives[kind].name, u->bits, u->old, u->at, operands);
    if (is_native != wj_ptx_yes)
        loop(u, wj_ptx_and(t, u->lanes, wj_ptx_not(t, is_native)));
}

// In LDS, the slow path only ever finds a fault or a lane that is out of range.
static void ask_runtime(wj_ptx_emitter *e, const wj_ptx_site *site, const update *halves) {
    for (unsigned half = 0; half < site->halves; half++) {
        const update *u = &halves[half];
        wj_ptx_reply reply = wj_ptx_call_access(e, site, half, 0);
        wj_ptx_line(e->t, "setp.ne.u64 %s, %s, 0", u->lanes, reply.pointer);
        if (site->space == WJ_SPACE_LDS)
            continue;
        wj_ptx_line(e->t, "mov.b64 %s, %s", site->at[half], reply.pointer);
        wj_ptx_line(e->t, "@!%s cvt.u%u.u64 %s, %s", u->lanes, u->bits, u->old, reply.words[0]);
    }
}

void wj_ptx_atomic(wj_ptx_emitter *e, const wj_node *node, bool releases, wj_ptx_slot *result) {
    wj_ptx_text *t = e->t;
    wj_ptx_site site = wj_ptx_locate(e, node, releases);
    wj_ptx is_slow = site.has_quick_path ? wj_ptx_is_slow(e, &site) : wj_ptx_yes;
    bool in_lds = site.space == WJ_SPACE_LDS;
    update halves[2];
    for (unsigned half = 0; half < site.halves; half++) {
        if (!in_lds)
            site.at[half] =
                wj_ptx_copy(t, WJ_PTX_B64,
                            site.has_quick_path ? WJ_B64(t, "add.u64", site.at[half],
                                                         wj_ptx_k(t, (uint64_t)site.offset))
                                                : "0");
        wj_ptx_type type = node->dwords == 2 ? WJ_PTX_B64 : WJ_PTX_B32;
        halves[half] = (update){
            .t = t,
            .access = node->access,
            .bits = 32U * node->dwords,
            .type = type,
            .space = in_lds                        ? ".shared"
                     : site.space == WJ_SPACE_FLAT ? ""
                                                   : ".global",
            .at = wj_ptx_format(t, "[%s + %d]", site.at[half], in_lds ? site.offset : 0),
            .lanes = is_slow == wj_ptx_no ? site.mask[half]
                                          : wj_ptx_copy(t, WJ_PTX_PREDICATE, site.mask[half]),
            .data = wj_ptx_whole(e, node->arg[WJ_ARG_DATA], half),
            .data2 = wj_ptx_whole(e, node->arg[WJ_ARG_DATA2], half),
            .old = wj_ptx_copy(t, type, "0")};
    }
    if (is_slow != wj_ptx_no) {
        wj_ptx cold = wj_ptx_label(t), back = wj_ptx_label(t);
        wj_ptx_line(t, "%sbra.uni %s", wj_ptx_if(t, is_slow), cold);
        wj_ptx_place(t, back);
        wj_ptx_begin_cold(e, cold);
        ask_runtime(e, &site, halves);
        wj_ptx_end_cold(e, back);
    }
    for (unsigned half = 0; half < site.halves; half++) {
        perform(&halves[half]);
        for (unsigned i = 0; i < node->dwords; i++)
            result[i].half[half] =
                node->dwords == 2 ? wj_ptx_dword(t, halves[half].old, i) : halves[half].old;
    }
}
