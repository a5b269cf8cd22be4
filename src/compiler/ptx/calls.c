#include "compiler/ptx/calls.h"

#include "util/util.h"

_Static_assert(WJ_PTX_GLOBAL == WJ_SPACE_GLOBAL && WJ_PTX_FLAT == WJ_SPACE_FLAT &&
                   WJ_PTX_IN_LDS == WJ_SPACE_LDS && WJ_PTX_IN_SCRATCH == WJ_SPACE_SCRATCH &&
                   WJ_PTX_BUFFER == WJ_SPACE_BUFFER,
               "abi.h");
_Static_assert(WJ_PTX_REFUSED == WJ_FAULT_UNMAPPED && WJ_PTX_OVERFLOW == WJ_FAULT_SCRATCH &&
                   WJ_PTX_MISALIGNED == WJ_FAULT_MISALIGNED,
               "abi.h");

// Those that are NULL are 0.
typedef struct {
    wj_ptx address, data[2], descriptor[2], index, skipped;
} arguments;

static wj_ptx or_zero(wj_ptx operand) {
    return operand ? operand : "0";
}

static wj_ptx_reply call(wj_ptx_emitter *e, uint32_t how, wj_ptx active, arguments given) {
    wj_ptx_text *t = e->t;
    wj_ptx record = wj_ptx_parameter(t, WJ_PTX_B64, WJ_PTX_RECORD);
    wj_ptx each = WJ_B32(t, "selp.b32", wj_ptx_k(t, how | WJ_HOW_ACTIVE), wj_ptx_k(t, how), active);
    wj_ptx_reply reply = {{wj_ptx_fresh(t, WJ_PTX_B64), wj_ptx_fresh(t, WJ_PTX_B64)},
                          wj_ptx_fresh(t, WJ_PTX_B64)};
    fputs("{ .param .align 8 .b8 result[24];\n", t->out);
    wj_ptx_line(t, "call.uni (result), wj_access, (%s, %s, %s, %d, %s, %s, %s, %s, %s, %s, %s)",
                record, e->request->setup.private_bytes ? "%scratch" : "0", each, (int32_t)e->pc,
                or_zero(given.address), or_zero(given.data[0]), or_zero(given.data[1]),
                or_zero(given.descriptor[0]), or_zero(given.descriptor[1]), or_zero(given.index),
                or_zero(given.skipped));
    wj_ptx_line(t, "ld.param.b64 %s, [result]; ld.param.b64 %s, [result + 8]", reply.words[0],
                reply.words[1]);
    wj_ptx_line(t, "ld.param.b64 %s, [result + 16]", reply.pointer);
    fputs("}\n", t->out);
    return reply;
}

static wj_ptx is_first_thread(wj_ptx_text *t) {
    return WJ_TEST(t, "setp.eq.u32", "%lane", "0");
}

// Dwords of a value from `first` on, in a word. NULL if it has none there.
static wj_ptx word_of(wj_ptx_emitter *e, wj_value value, unsigned first, unsigned half) {
    unsigned dwords = value ? wj_ptx_node(e, value)->dwords : 0;
    const wj_ptx_slot *slots = wj_ptx_slots(e, value) + first;
    if (first + 1 < dwords)
        return wj_ptx_pair(e->t, slots[0].half[half], slots[1].half[half]);
    return first < dwords ? WJ_B64(e->t, "cvt.u64.u32", slots->half[half]) : NULL;
}

static wj_ptx address_of(wj_ptx_emitter *e, const wj_node *node, unsigned half, unsigned skip) {
    wj_ptx_text *t = e->t;
    wj_ptx sum = WJ_B64(t, "add.u64", or_zero(word_of(e, node->arg[WJ_ARG_ADDRESS], 0, half)),
                        wj_ptx_k(t, (uint64_t)node->access.offset + skip));
    if (node->access.space == WJ_SPACE_BUFFER)
        return WJ_B64(t, "and.b64", sum, "0xffffffff");
    if (node->arg[WJ_ARG_BASE])
        sum = WJ_B64(t, "add.u64", sum, word_of(e, node->arg[WJ_ARG_BASE], 0, half));
    return node->uniform ? WJ_B64(t, "and.b64", sum, "-4") : sum;
}

static uint32_t how_of(const wj_ptx_emitter *e, const wj_ptx_site *site) {
    const wj_node *node = site->node;
    const wj_target_facts *facts = &wj_facts[e->request->target];
    bool is_atomic = node->op == WJ_OP_ATOMIC;
    return (uint32_t)node->access.space << WJ_HOW_SPACE_AT |
           (node->op != WJ_OP_LOAD ? WJ_HOW_WRITES : 0) |
           (is_atomic ? WJ_HOW_ATOMIC | (uint32_t)node->access.atomic << WJ_HOW_ATOMIC_AT : 0) |
           (site->releases ? WJ_HOW_RELEASES : 0) |
           (wj_ptx_is_coherent(node) ? WJ_HOW_COHERENT : 0) |
           (node->access.flags & WJ_ACCESS_FLUSH ? WJ_HOW_FLUSHES : 0) |
           (node->arg[WJ_ARG_INDEX] ? WJ_HOW_INDEXED : 0) |
           (node->access.flags & WJ_ACCESS_OOB_SELECT ? WJ_HOW_OOB_SELECT : 0) |
           (facts->swizzle_sizes ? WJ_HOW_SWIZZLE_SIZES : 0) |
           (facts->swizzled_raw_checks_index ? WJ_HOW_RAW_CHECKS_INDEX : 0);
}

wj_ptx_reply wj_ptx_call_access(wj_ptx_emitter *e, const wj_ptx_site *site, unsigned half,
                                unsigned skip) {
    const wj_node *node = site->node;
    const wj_value *arg = node->arg;
    arguments given = {.address = address_of(e, node, half, skip),
                       .data = {word_of(e, arg[WJ_ARG_DATA], 0, half),
                                node->op == WJ_OP_ATOMIC ? word_of(e, arg[WJ_ARG_DATA2], 0, half)
                                                         : word_of(e, arg[WJ_ARG_DATA], 2, half)},
                       .index = wj_ptx_whole(e, arg[WJ_ARG_INDEX], half),
                       .skipped = wj_ptx_whole(e, arg[WJ_ARG_SCALAR_OFFSET], 0)};
    for (unsigned i = 0; i < 2 && node->access.space == WJ_SPACE_BUFFER; i++)
        given.descriptor[i] = word_of(e, arg[WJ_ARG_BASE], 2 * i, 0);
    if (node->access.space == WJ_SPACE_FLAT)
        given.index = wj_ptx_slots(e, arg[WJ_ARG_ADDRESS])[1].half[half];
    uint32_t how =
        how_of(e, site) | WJ_MIN(node->access.bytes - skip, 16) | (half ? WJ_HOW_HIGH_HALF : 0);
    return call(e, how,
                node->uniform ? is_first_thread(e->t) : wj_ptx_whole(e, arg[WJ_ARG_MASK], half),
                given);
}

void wj_ptx_raise(wj_ptx_emitter *e, wj_fault_kind kind) {
    call(e, WJ_HOW_RAISE << WJ_HOW_SPACE_AT, is_first_thread(e->t),
         (arguments){.index = wj_ptx_k(e->t, kind)});
    wj_ptx_line(e->t, "exit");
}

void wj_ptx_interrupt(wj_ptx_emitter *e, wj_ptx payload) {
    call(e, WJ_HOW_INTERRUPT << WJ_HOW_SPACE_AT, is_first_thread(e->t),
         (arguments){.data = {WJ_B64(e->t, "cvt.u64.u32", payload)}});
}
