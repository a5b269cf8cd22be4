// The frame of every collective call on the host: the PEs meet, do their work, and part.
#pragma once
#include <rocshmem/layout.h>

// A barrier, at which the PEs also compare their calls and their terms, so that all go on or all
// fail. A PE whose own arguments are not `valid` comes too, or the others would wait for ever.
// Only after success must wj_part follow.
bool wj_meet(const char *call, rocshmemx_team_t team, bool valid, const char *terms, ...)
    __attribute__((format(printf, 4, 5)));
bool wj_part(const char *call, rocshmemx_team_t team);

// A barrier of PEs that have no slot, which this one is among.
bool wj_meet_in_pairs(const char *call, rocshmemx_team_t set);
