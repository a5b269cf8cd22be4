// Most accesses meet only stamps that plainly come before them, and are dealt with a line at a
// time.
#pragma once

#include "check/race/lines.h"
#include "check/race/race_state.h"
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

static inline wj_stamp wj_stamp_of_group(uint32_t number) {
    return (wj_stamp)number << WJ_STAMP_GROUP_SHIFT;
}

// For global memory. The last three are the kernel's.
static inline wj_yardstick wj_yardstick_at(wj_moment now, uint32_t barrier_clock, uint32_t floor,
                                           uint32_t ceiling, uint32_t first) {
    wj_stamp own = wj_stamp_of_group(now.group);
    return (wj_yardstick){.mine = own | (wj_stamp)now.clock << WJ_STAMP_CLOCK_SHIFT |
                                  (wj_stamp)now.wave << WJ_STAMP_WAVE_SHIFT,
                          .live = wj_stamp_of_group(floor),
                          .live_range = -wj_stamp_of_group(floor),
                          .settled = wj_stamp_of_group(ceiling),
                          .settled_range = wj_stamp_of_group(first - ceiling),
                          .group = own,
                          .phase_start = (wj_stamp)barrier_clock << WJ_STAMP_CLOCK_SHIFT,
                          .kernel = wj_stamp_of_group(first)};
}

static inline wj_yardstick wj_yardstick_of(const wj_race_wave *wave, bool in_lds) {
    const wj_race_group *group = wave->group;
    const wj_ordered_kernel *kernel = group->kernel;
    wj_yardstick by =
        wj_yardstick_at((wj_moment){group->number, wave->index, group->clock}, group->barrier_clock,
                        kernel->floor, kernel->ceiling, kernel->first);
    if (in_lds) {
        by.live = by.group;
        by.live_range = wj_stamp_of_group(1);
        by.settled = by.settled_range = 0;
    }
    return by;
}

// Whether it is another wave's, with neither a barrier nor the start of the kernel in between.
static inline bool wj_is_open(wj_yardstick by, wj_stamp stamp) {
    const wj_stamp who = ~wj_low_bits(WJ_STAMP_GROUP_SHIFT) | UINT64_C(0x1f) << WJ_STAMP_WAVE_SHIFT;
    return (stamp - by.live < by.live_range) & (stamp - by.settled >= by.settled_range) &
           (stamp - by.group >= by.phase_start) & (((stamp ^ by.mine) & who) != 0);
}

static inline bool wj_is_mixed(wj_stamp summary) {
    return summary == WJ_IN_CELLS;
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

// Stamps the access's lines of global memory, or with none its lanes in LDS. Gives up at a stamp
// that needs a closer look.
bool wj_stamp_at_a_glance(const wj_race_wave *wave, const wj_race_access *access,
                          const wj_lines *lines);

// Stamps a read of memory that nobody has written. The workgroup is only for its last readers.
void wj_stamp_unwritten(wj_yardstick by, uint32_t site, const wj_lines *lines,
                        wj_race_group *group);
