#include "meeting.h"

#include "gpu.h"
#include "job.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct wj_seat *seat_of(rocshmemx_team_t team, int world_pe) {
    return &wj_job->members[world_pe].seats[team.slot];
}

static bool await_arrival(const char *call, _Atomic uint32_t *arrivals, uint32_t round) {
    const struct timespec patience = {.tv_nsec = WJ_CHECK_MILLISECONDS * 1000000};
    // A PE may arrive and then leave the job, so the count is read after the trouble.
    for (const char *trouble = wj_job_trouble();;) {
        uint32_t seen = *arrivals;
        if ((int32_t)(seen - round) >= 0)
            return true;
        if (trouble)
            return wj_fail(call, "%s", trouble);
        if (syscall(SYS_futex, arrivals, FUTEX_WAIT, seen, &patience))
            trouble = wj_job_examine();
    }
}

bool wj_part(const char *call, rocshmemx_team_t team) {
    _Atomic uint32_t *mine = &seat_of(team, wj_state.my_pe)->arrivals;
    uint32_t round = ++*mine;
    syscall(SYS_futex, mine, FUTEX_WAKE, INT_MAX);
    for (int pe = 0; pe < team.size; pe++)
        if (!await_arrival(call, &seat_of(team, rocshmemx_world_pe(team, pe))->arrivals, round))
            return false;
    return true;
}

bool wj_meet_in_pairs(const char *call, rocshmemx_team_t set) {
    _Atomic uint32_t *mine = wj_job->members[wj_state.my_pe].meetings;
    for (int pe = 0; pe < set.size; pe++) {
        mine[rocshmemx_world_pe(set, pe)]++;
        syscall(SYS_futex, &mine[rocshmemx_world_pe(set, pe)], FUTEX_WAKE, INT_MAX);
    }
    for (int pe = 0; pe < set.size; pe++) {
        int peer = rocshmemx_world_pe(set, pe);
        if (!await_arrival(call, &wj_job->members[peer].meetings[wj_state.my_pe], mine[peer]))
            return false;
    }
    return true;
}

// Returns the first PE that failed or that differs, with a copy of its offer, or -1.
static int dissenter(rocshmemx_team_t team, const struct wj_offer *mine, struct wj_offer *theirs) {
    for (int pe = 0; pe < team.size; pe++) {
        *theirs = seat_of(team, rocshmemx_world_pe(team, pe))->offer;
        if (theirs->failed || strcmp(theirs->call, mine->call) != 0 ||
            strcmp(theirs->terms, mine->terms) != 0)
            return rocshmemx_world_pe(team, pe);
    }
    return -1;
}

bool wj_meet(const char *call, rocshmemx_team_t team, bool valid, const char *terms, ...) {
    struct wj_offer *mine = &seat_of(team, wj_state.my_pe)->offer, theirs;
    va_list arguments;
    va_start(arguments, terms);
    vsnprintf(mine->terms, sizeof mine->terms, terms, arguments);
    va_end(arguments);
    snprintf(mine->call, sizeof mine->call, "%s", call);
    mine->failed = !valid;
    if (!wj_part(call, team))
        return false;
    int pe = dissenter(team, mine, &theirs);
    if (pe < 0)
        return true;
    if (!wj_part(call, team) || !valid)
        return false;
    if (theirs.failed)
        return wj_fail(call, "PE %d failed in %s", pe, theirs.call);
    if (strcmp(theirs.call, mine->call) != 0)
        return wj_fail(call, "PE %d called %s instead", pe, theirs.call);
    return wj_fail(call, "the arguments differ between PEs: %s here, but %s on PE %d", mine->terms,
                   theirs.terms, pe);
}
