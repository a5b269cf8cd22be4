// Most reads are of memory that no kernel at hand writes. They need neither the writers' stamps nor
// a lock, provided that the first writer to come still finds theirs. So before a kernel first
// writes to a stretch of memory, it announces that, and readers look out for announcements:
//
//     reader                              writer
//     count = wj_announcements            announced = the end of its workgroups' numbers
//     finds no writer announced           wj_announcements++
//     stamps, and fences                  heard = announced, which lets its other threads go on
//     starts again if the count is new    looks at the stamps
//
// Two such readers of one dword, at the same moment, may leave the stamp of one with the site of
// the other.
#pragma once

#include "check/race/stamps.h"
#include "check/targets.h"

extern _Atomic uint64_t wj_announcements;

void wj_announce_writes(const wj_ordered_kernel *kernel, const wj_targets *targets);

// Whether a workgroup from `floor` on may have written near a host address.
static inline bool wj_may_be_written(void *chunk, uintptr_t host, uint32_t floor) {
    return wj_writers_in(chunk, host)->announced > floor;
}
