#include "ir/kernel/regions.h"

#include "util/util.h"

#include <stdlib.h>

static bool only_ends(const wj_block *ir) {
    bool ends = ir->exit.kind >= WJ_EXIT_END;
    for (unsigned i = 1; ends && i < ir->node_count; i++)
        ends = !wj_op_accesses(ir->nodes[i].op);
    return ends;
}

// Widens a range until the block's edges stay in it, or lead to its end. Returns how many count.
static unsigned cover_edges(const wj_kernel_ir *kernel, uint32_t index, wj_block_range *range) {
    const wj_edges *next = &kernel->blocks[index].successors;
    unsigned count = 0;
    for (const uint32_t *to = next->blocks; to < next->blocks + next->count; to++) {
        if (only_ends(&kernel->blocks[*to].ir))
            continue;
        *range = (wj_block_range){WJ_MIN(range->first, *to), WJ_MAX(range->end, *to)};
        count++;
    }
    return count;
}

// Blocks are in reverse postorder, so the paths have joined where no edge leads further.
wj_block_range wj_region_of_branch(const wj_kernel_ir *kernel, uint32_t index) {
    wj_block_range range = {index + 1, index + 1}, done = range;
    if (cover_edges(kernel, index, &range) < 2)
        return done;
    while (done.first > range.first || done.end < range.end)
        cover_edges(kernel, done.first > range.first ? --done.first : done.end++, &range);
    return range;
}

// Lists the blocks that lead round to `head`, and marks them with it.
static uint32_t find_members(const wj_kernel_ir *kernel, uint32_t head, uint32_t *members,
                             uint32_t *marks) {
    uint32_t count = 1;
    members[0] = marks[head] = head;
    for (uint32_t i = 0; i < count; i++) {
        const wj_edges *before = &kernel->blocks[members[i]].predecessors;
        for (const uint32_t *from = before->blocks; from < before->blocks + before->count; from++) {
            if (*from < head || marks[*from] == head)
                continue;
            marks[*from] = head;
            members[count++] = *from;
        }
    }
    return count;
}

bool *wj_find_loop_exits(const wj_kernel_ir *kernel) {
    bool *leaves = wj_allocate(kernel->block_count, sizeof *leaves);
    uint32_t *members = wj_allocate(kernel->block_count, sizeof *members);
    uint32_t *marks = wj_allocate(kernel->block_count, sizeof *marks);
    for (uint32_t head = 1; head < kernel->block_count; head++) {
        uint32_t count =
            kernel->blocks[head].loop_end ? find_members(kernel, head, members, marks) : 0;
        for (uint32_t i = 0; i < count; i++) {
            const wj_edges *next = &kernel->blocks[members[i]].successors;
            for (uint32_t edge = 0; edge < next->count; edge++)
                leaves[members[i]] |= marks[next->blocks[edge]] != head;
        }
    }
    free(marks);
    free(members);
    return leaves;
}
