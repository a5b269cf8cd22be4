#include "check/race/polls.h"

#include "check/fetch.h"
#include "check/waitcnt/waitcnt.h"
#include "util/memo.h"

enum { LOOK_AHEAD = 48, LONGEST_LOOP_BYTES = 512 };

static bool same_registers(const wj_operand *a, const wj_operand *b) {
    return a->kind == b->kind && (!a->kind || a->reg == b->reg);
}

static bool overwrites(const wj_instruction *in, const wj_operand *operand) {
    for (const wj_operand *result = in->dst; result < in->dst + in->destination_count; result++)
        if (operand->kind && result->kind == operand->kind &&
            result->reg < operand->reg + operand->dwords &&
            operand->reg < result->reg + result->dwords)
            return true;
    return false;
}

// Setting the address to the same thing in each round does not change it.
static bool changes_address(const wj_instruction *in, const wj_instruction *read) {
    bool resets = in->opcode == WJ_V_MOV_B32 && in->src[0].kind == WJ_OPERAND_CONSTANT;
    return !resets && (overwrites(in, &read->address) || overwrites(in, &read->base));
}

// A compiler would have hoisted an ordinary load out of such a loop.
static bool keeps_reading(const wj_kernel_code *kernel, const wj_instruction *read, uint64_t pc,
                          uint64_t end) {
    bool reads = false, sleeps = false, works = false;
    wj_instruction in;
    for (; pc < end && wj_decode_at(kernel, pc, &in); pc += 4U * in.word_count) {
        bool again = in.opcode == read->opcode && in.offset == read->offset &&
                     same_registers(&in.base, &read->base);
        reads |= again;
        sleeps |= in.opcode == WJ_S_SLEEP;
        works |= (!again && in.family == read->family && in.data.kind) ||
                 (!read->glc && changes_address(&in, read));
        if (wj_waits_at_barrier(&in))
            return false;
    }
    return reads && (sleeps || !works);
}

static bool branches_back(const wj_instruction *in) {
    return in->family == WJ_FAMILY_CONTROL && in->offset < 0 && in->offset > -LONGEST_LOOP_BYTES;
}

// A loop that is entered in its middle has a join at its top. A branch to that only skips some of a
// round, so the loop ends at the last one.
static uint64_t loop_end(const wj_kernel_code *kernel, uint64_t top, uint64_t first_end) {
    wj_instruction in;
    uint64_t end = first_end;
    if (!wj_decode_at(kernel, top - 4, &in) || in.opcode != WJ_S_BRANCH || in.offset <= 0 ||
        top + (uint64_t)in.offset >= end)
        return end;
    for (uint64_t pc = end; pc - top < LONGEST_LOOP_BYTES && wj_decode_at(kernel, pc, &in) &&
                            in.opcode != WJ_S_ENDPGM;) {
        pc += 4U * in.word_count;
        end = branches_back(&in) && pc + (uint64_t)in.offset - top < end - top ? pc : end;
    }
    return end;
}

// Whether the branch that ends at `top` enters a loop that starts there, and polls.
static bool enters_poll(const wj_kernel_code *kernel, const wj_instruction *read,
                        const wj_instruction *branch, uint64_t top) {
    if (branch->opcode != WJ_S_BRANCH || branch->offset <= 0)
        return false;
    uint64_t past_entry = top + (uint64_t)branch->offset + 4;
    uint64_t end = loop_end(kernel, top, past_entry);
    return end > past_entry && keeps_reading(kernel, read, top, end);
}

// The first round of a loop often stands before it.
static bool is_poll(const wj_kernel_code *kernel, const wj_instruction *read, uint64_t pc) {
    wj_instruction in;
    for (unsigned i = 0; i < LOOK_AHEAD && wj_decode_at(kernel, pc, &in); i++) {
        pc += 4U * in.word_count;
        if (wj_waits_at_barrier(&in))
            break;
        uint64_t top = pc + (uint64_t)in.offset;
        if (enters_poll(kernel, read, &in, pc) ||
            (branches_back(&in) && keeps_reading(kernel, read, top, loop_end(kernel, top, pc))))
            return true;
    }
    return false;
}

static bool classify(const wj_kernel_code *kernel, uint64_t pc, bool in_lds) {
    wj_instruction in;
    if (!wj_decode_at(kernel, pc, &in) || in.family == WJ_FAMILY_SMEM)
        return false;
    return in.dst[0].kind ? is_poll(kernel, &in, pc) : in.glc && !in_lds;
}

// LLVM waits for a volatile store at once.
bool wj_raises_flag(const wj_kernel_code *kernel, uint64_t pc) {
    wj_instruction store, next;
    return wj_decode_at(kernel, pc, &store) &&
           (store.glc ||
            (wj_decode_at(kernel, pc + 4U * store.word_count, &next) && wj_drains_stores(&next)));
}

bool wj_synchronises(const wj_kernel_code *kernel, uint64_t pc, bool in_lds) {
    static wj_memo answers;
    static bool truth[] = {false, true};
    wj_memo_key key = {pc, kernel->version, in_lds};
    const bool *answer = wj_memo_find(&answers, key);
    return *(answer ? answer
                    : (bool *)wj_memo_add(&answers, key, &truth[classify(kernel, pc, in_lds)]));
}
