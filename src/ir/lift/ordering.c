// LLVM often has one instruction for several scopes, so each is lifted with the widest. The
// sequences are those of its AMDGPU usage guide, under "Memory Model".
#include "ir/lift/ordering.h"

#include "util/util.h"

static wj_memory_scope scope_of(const wj_lifter *l, wj_op op, wj_space space) {
    const wj_instruction *in = l->in;
    if (space == WJ_SPACE_LDS)
        return WJ_AT_WORKGROUP;
    // Nothing keeps the scalar cache coherent with the vector ones.
    bool stays_in_scalar_cache = in->family == WJ_FAMILY_SMEM && op != WJ_OP_ATOMIC && !in->glc;
    if (space == WJ_SPACE_SCRATCH || stays_in_scalar_cache)
        return WJ_AT_WAVEFRONT;
    // A workgroup on one compute unit needs no bits, as its waves share the first cache.
    if (in->has_scope)
        return WJ_MAX(in->scope, WJ_AT_WORKGROUP);
    if (op != WJ_OP_LOAD) // Those caches write through.
        return WJ_AT_SYSTEM;
    return in->glc && (in->dlc || !l->facts->dlc_bypasses_l1) ? WJ_AT_SYSTEM : WJ_AT_WORKGROUP;
}

wj_access wj_with_scope(const wj_lifter *l, wj_op op, wj_access access) {
    access.scope = scope_of(l, op, access.space);
    access.is_explicit = op == WJ_OP_ATOMIC || l->in->glc;
    access.is_nontemporal = l->in->slc;
    return access;
}
