#include "engine/barrier_order.h"

#include "check/fetch.h"

enum { LOOK_AHEAD = 600 }; // Instructions, over all paths.

typedef enum { AT_START, SOME_HAVE_READ, REJOINED, LOADED, WRITTEN, NEVER } stage;

typedef struct {
    uint64_t pc;
    uint64_t join; // Where the waves that skip this part meet the others, or 0.
    stage stage;
} path;

static stage stage_after(const path *at, const wj_instruction *in) {
    bool is_lds = in->family == WJ_FAMILY_DS && in->opcode != WJ_DS_SWIZZLE_B32;
    bool has_result = in->dst[0].kind == WJ_OPERAND_VGPR;
    if (wj_waits_at_barrier(in) || wj_ends_path(in) || in->opcode == WJ_S_SWAPPC_B64)
        return NEVER;
    if (at->stage == AT_START && is_lds && has_result && !in->data.kind)
        return at->join ? SOME_HAVE_READ : NEVER;
    if (at->stage == REJOINED && wj_is_vector_memory(in) && in->family != WJ_FAMILY_SCRATCH &&
        has_result)
        return LOADED;
    // If only some waves write, they are probably the first, and then have to wait for the others.
    if (at->stage == LOADED && is_lds && !has_result)
        return at->join ? NEVER : WRITTEN;
    return at->stage;
}

static void arrive(path *at, uint64_t pc) {
    at->pc = pc;
    if (pc != at->join)
        return;
    at->join = 0;
    if (at->stage == SOME_HAVE_READ)
        at->stage = REJOINED;
}

// Goes the way of a wave that skips nothing. Returns the target of a branch that may go either way.
static uint64_t step(path *at, const wj_instruction *in) {
    uint64_t next = at->pc + 4U * in->word_count;
    uint64_t target = in->family == WJ_FAMILY_CONTROL ? next + (uint64_t)in->offset : next;
    bool skips = in->opcode == WJ_S_CBRANCH_EXECZ;
    bool enters = in->opcode == WJ_S_CBRANCH_EXECNZ && target > next;
    bool jumps = enters || in->opcode == WJ_S_BRANCH;
    at->stage = stage_after(at, in);
    if (!at->join && (skips || enters))
        at->join = skips ? target : next;
    arrive(at, jumps ? target : next);
    return jumps || skips || target == next ? 0 : target;
}

bool wj_first_waves_must_lead(const wj_engine_config *config, unsigned lanes, uint64_t pc) {
    wj_kernel_code code = {.memory = config->memory, .target = config->target, .lanes = lanes};
    path paths[LOOK_AHEAD + 1];
    paths[0] = (path){.pc = pc};
    wj_instruction in;
    for (unsigned count = 1, left = LOOK_AHEAD; count && left; left--) {
        path at = paths[--count];
        if (!wj_decode_at(&code, at.pc, &in))
            continue;
        uint64_t other = step(&at, &in);
        if (at.stage == WRITTEN)
            return true;
        if (at.stage == NEVER)
            continue;
        if (other) {
            paths[count] = at;
            arrive(&paths[count++], other);
        }
        paths[count++] = at;
    }
    return false;
}
