// The host keeps all accesses in order, except that a load may pass an earlier store, and the waves
// of a workgroup share a thread. So waits and narrow fences need no code, and one host fence before
// a load that may poll is enough for sequential consistency.
//
//   STORE global scope=system                   STORE global scope=system
//   FENCE release scope=agent wait       ->
//   LOAD global scope=system explicit           LOAD global scope=system explicit coherent
//   FENCE acquire scope=workgroup wait
//   FENCE acquire scope=agent                   FENCE acquire scope=agent
#include "ir/passes/tso.h"

#include "ir/prune.h"
#include "ir/validate.h"
#include "util/assert.h"
#include "util/util.h"

#include <stdlib.h>

// The others stay, to keep the compiler from moving loads above them or out of a loop.
static bool is_implied(wj_fence fence) {
    return fence.is_wait || fence.scope <= WJ_AT_WORKGROUP;
}

// Compilers set cache bits for atomic and volatile loads, and on some targets for nontemporal ones.
static bool may_poll(wj_access load) {
    return load.is_explicit;
}

// No atomic is this wide.
static bool may_stream(wj_access load) {
    return load.is_explicit && load.is_nontemporal && load.bytes > sizeof(uint64_t);
}

static bool stores_output(const wj_node *node) {
    return node->op == WJ_OP_STORE &&
           (node->access.space == WJ_SPACE_GLOBAL || node->access.space == WJ_SPACE_FLAT);
}

// Programs both copy and poll with streaming loads. A loop that polls stores nothing but spills.
static void classify_loads(wj_block *block) {
    bool store_follows = false;
    for (wj_node *node = block->nodes + block->node_count - 1; node > block->nodes; node--) {
        store_follows |= stores_output(node);
        if (node->op != WJ_OP_LOAD)
            continue;
        bool streams = may_stream(node->access);
        if (streams)
            node->access.flags |= WJ_ACCESS_STREAMING;
        if (may_poll(node->access) && !(streams && store_follows))
            node->access.flags |= WJ_ACCESS_COHERENT;
    }
}

void wj_lower_for_tso(wj_block *block) {
    classify_loads(block);
    wj_value *kept = wj_allocate(block->node_count, sizeof *kept);
    for (unsigned i = 1; i < block->node_count; i++)
        kept[i] = block->nodes[i].op != WJ_OP_FENCE || !is_implied(block->nodes[i].fence);
    wj_keep_nodes(block, kept);
    free(kept);
    if (WJ_ASSERTS)
        wj_block_validate(block, "lowering for TSO");
}
