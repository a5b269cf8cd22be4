// Most accesses meet only stamps that plainly come before them, and are dealt with a line at a
// time.
#pragma once

#include "check/race/race_state.h"
#include "check/race/stamps.h"
#include "util/util.h"

// What tells at a glance that a stamp comes before a wave's access.
typedef struct {
    wj_stamp mine;             // With no bytes.
    wj_stamp live, live_range; // Others are from earlier kernels, or in LDS earlier workgroups.
    wj_stamp settled, settled_range; // So are these, though they are more recent.
    wj_stamp group, phase_start;     // The second is measured from the first.
    wj_stamp kernel;
    // A writer's stamp calls for a closer look, even if it is the wave's own, when it differs from
    // `mine` in these bits.
    wj_stamp wary;
} wj_yardstick;

static inline wj_yardstick wj_yardstick_of(const wj_race_wave *wave, bool in_lds) {
    const wj_race_group *group = wave->group;
    wj_stamp own = (wj_stamp)group->number << WJ_STAMP_GROUP_SHIFT;
    wj_stamp floor = (wj_stamp)group->kernel->floor << WJ_STAMP_GROUP_SHIFT;
    wj_stamp ceiling = (wj_stamp)group->kernel->ceiling << WJ_STAMP_GROUP_SHIFT;
    wj_stamp first = (wj_stamp)group->kernel->first << WJ_STAMP_GROUP_SHIFT;
    return (wj_yardstick){.mine = own | (wj_stamp)group->clock << WJ_STAMP_CLOCK_SHIFT |
                                  (wj_stamp)wave->index << WJ_STAMP_WAVE_SHIFT,
                          .live = in_lds ? own : floor,
                          .live_range = in_lds ? UINT64_C(1) << WJ_STAMP_GROUP_SHIFT : -floor,
                          .settled = ceiling,
                          .settled_range = first - ceiling,
                          .group = own,
                          .phase_start = (wj_stamp)group->barrier_clock << WJ_STAMP_CLOCK_SHIFT,
                          .kernel = first};
}

// Whether it is another wave's, with neither a barrier nor the start of the kernel in between.
static inline bool wj_is_open(wj_yardstick by, wj_stamp stamp) {
    const wj_stamp who = ~wj_low_bits(WJ_STAMP_GROUP_SHIFT) | UINT64_C(0x1f) << WJ_STAMP_WAVE_SHIFT;
    return (stamp - by.live < by.live_range) & (stamp - by.settled >= by.settled_range) &
           (stamp - by.group >= by.phase_start) & (((stamp ^ by.mine) & who) != 0);
}

static inline bool wj_is_mixed(wj_stamp summary) {
    return summary == WJ_MIXED;
}

static inline wj_stamp wj_with_bytes(wj_stamp mine, wj_stamp old, wj_stamp bytes) {
    return mine | bytes | ((old & ~(wj_stamp)WJ_STAMP_BYTES) == mine ? old : 0);
}

static inline wj_line wj_line_at(const wj_race_group *group, bool in_lds, uintptr_t host) {
    if (in_lds)
        return wj_line_in(group->lds_stamps, group->lds_lines,
                          (host - (uintptr_t)group->lds) / WJ_LINE_BYTES);
    return wj_line_in(wj_chunk_of(host), WJ_CHUNK_BYTES / WJ_LINE_BYTES,
                      host % WJ_CHUNK_BYTES / WJ_LINE_BYTES);
}

// Stamps the access's lanes in LDS, or in global memory. Gives up at a stamp that needs a closer
// look.
bool wj_stamp_at_a_glance(const wj_race_wave *wave, const wj_race_access *access, bool in_lds);

// Likewise for reads of global memory, but gives up at any that may be written.
bool wj_stamp_unwritten(wj_race_group *group, const wj_race_access *access,
                        const wj_part_of_read *parts, unsigned count);
