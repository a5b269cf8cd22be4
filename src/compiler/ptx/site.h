// One access, with its two paths. The quick one serves lanes that are in range and aligned. If any
// active lane is not, the whole warp calls runtime.ptx instead.
#pragma once

#include "compiler/ptx/emitter.h"

typedef struct {
    const wj_node *node;
    wj_space space;  // SCRATCH also for a buffer that is known to be that.
    unsigned halves; // One for a scalar load.
    unsigned unit;   // The bytes that one instruction moves, which must be aligned.
    unsigned stride; // From one dword to the next.
    int32_t offset;  // To add to `at`.
    bool has_quick_path, has_window, releases;
    wj_ptx at[2];
    wj_ptx mask[2]; // The lanes that touch memory. Other active ones read zeros.
    wj_ptx in_range[2], is_aligned[2];
    wj_ptx misalignment[2]; // With a window, the low bits of the address.
} wj_ptx_site;

wj_space wj_ptx_space_of(const wj_ptx_request *request, const wj_kernel_block *block,
                         const wj_traits *traits, const wj_node *node);

// The pointers that its address is probably made from.
uint64_t wj_ptx_origins_of(const wj_kernel_block *block, const wj_traits *traits,
                           const wj_node *node);

wj_ptx_site wj_ptx_locate(wj_ptx_emitter *e, const wj_node *node, bool releases);

// Whether the warp must leave the quick path.
wj_ptx wj_ptx_is_slow(wj_ptx_emitter *e, const wj_ptx_site *site);

// Whether a load has to see what other compute units have stored.
static inline bool wj_ptx_is_coherent(const wj_node *node) {
    return node->op == WJ_OP_LOAD && node->access.scope >= WJ_AT_AGENT;
}
