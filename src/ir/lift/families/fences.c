// Waits, write-backs and invalidations, as the fences of docs/memory-model.md.
#include "ir/lift/lifter.h"

// An argument is a wj_memory_order, and says which cache the instruction is for if it has no bits
// for a scope. With neither of these, that is the last cache before L2.
enum { ORDER = WJ_ACQUIRE | WJ_RELEASE, OF_L0 = 4, OF_L2 = 8 };

static void add_fence(wj_lifter *l, unsigned order, unsigned scope, bool is_wait) {
    wj_node node = {.imm = 0}; // Requests are hashed with their padding.
    node.fence.order = (uint8_t)order;
    node.fence.scope = (uint8_t)scope;
    node.fence.is_wait = is_wait;
    wj_ir_effect(l->ir, WJ_OP_FENCE, WJ_NONE, node.imm);
}

static wj_memory_scope scope_of_cache(const wj_lifter *l, uint32_t how) {
    if (l->in->has_scope && l->in->family != WJ_FAMILY_SMEM)
        return l->in->scope;
    if (how & OF_L0)
        return WJ_AT_WORKGROUP;
    return how & OF_L2 || l->facts->coherent_l2 ? WJ_AT_SYSTEM : WJ_AT_AGENT;
}

// It needs a wait before it to be an acquire, or after it to be a release. That may lie in another
// block, so it is taken for granted.
static wj_value control_cache(wj_lifter *l, const wj_value *s, uint32_t how) {
    add_fence(l, how & ORDER, scope_of_cache(l, how), false);
    return WJ_NONE;
}

// How far a store has got when it counts as complete.
static wj_memory_scope scope_of_completion(const wj_target_facts *facts) {
    if (facts->split_l2)
        return WJ_AT_WORKGROUP;
    return facts->coherent_l2 ? WJ_AT_SYSTEM : WJ_AT_AGENT;
}

// A wait that leaves some operations outstanding is taken to complete them all.
static wj_value wait(wj_lifter *l, const wj_value *s, uint32_t unused) {
    const wj_instruction *in = l->in;
    bool for_stores = (l->facts->store_counter ? in->wait.store : in->wait.vm) != WJ_NO_WAIT;
    bool for_lds = in->wait.lgkm != WJ_NO_WAIT || in->wait.ds != WJ_NO_WAIT;
    if (for_stores || for_lds)
        add_fence(l, WJ_RELEASE, for_stores ? scope_of_completion(l->facts) : WJ_AT_WORKGROUP,
                  true);
    if (for_lds || in->wait.vm != WJ_NO_WAIT || in->wait.km != WJ_NO_WAIT)
        add_fence(l, WJ_ACQUIRE, WJ_AT_WORKGROUP, true);
    return WJ_NONE;
}

const wj_meaning wj_fences_meanings[] = {
    {WJ_S_WAITCNT, wait},
    {WJ_S_WAITCNT_VSCNT, wait},
    {WJ_S_WAITCNT_VMCNT, wait},
    {WJ_S_WAITCNT_LGKMCNT, wait},
    {WJ_S_WAIT_IDLE, wait},
    {WJ_S_WAIT_LOADCNT, wait},
    {WJ_S_WAIT_STORECNT, wait},
    {WJ_S_WAIT_DSCNT, wait},
    {WJ_S_WAIT_KMCNT, wait},
    {WJ_S_WAIT_LOADCNT_DSCNT, wait},
    {WJ_S_WAIT_STORECNT_DSCNT, wait},
    {WJ_BUFFER_WBL2, control_cache, WJ_RELEASE | OF_L2},
    {WJ_BUFFER_INVL2, control_cache, WJ_ACQUIRE | OF_L2},
    {WJ_BUFFER_WBINVL1, control_cache, WJ_ACQUIRE}, // L1 has nothing to write back.
    {WJ_BUFFER_WBINVL1_VOL, control_cache, WJ_ACQUIRE},
    {WJ_BUFFER_GL1_INV, control_cache, WJ_ACQUIRE},
    {WJ_BUFFER_GL0_INV, control_cache, WJ_ACQUIRE | OF_L0},
    {WJ_GLOBAL_INV, control_cache, WJ_ACQUIRE},
    {WJ_GLOBAL_WB, control_cache, WJ_RELEASE},
    {WJ_GLOBAL_WBINV, control_cache, WJ_ACQUIRE | WJ_RELEASE},
    {WJ_S_DCACHE_INV, control_cache, WJ_ACQUIRE},
    {WJ_S_DCACHE_INV_VOL, control_cache, WJ_ACQUIRE},
    {WJ_S_DCACHE_WB, control_cache, WJ_RELEASE},
    {WJ_S_DCACHE_WB_VOL, control_cache, WJ_RELEASE},
    {WJ_S_GL1_INV, control_cache, WJ_ACQUIRE},
    {0},
};
