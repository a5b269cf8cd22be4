// A team has a slot, which is the same on all its members, and which holds its barriers' counts.
// Teams with no member in common may have the same one.
#include "teams.h"

#include "amd_limits.h"
#include "gpu.h"
#include "health.h"
#include "job.h"
#include "meeting.h"

#include <rocshmem/host.h>
#include <sys/param.h>

static _Atomic rocshmem_team_t handles[ROCSHMEMX_MAX_TEAMS];
// Tells a destroyed team from a later one that is otherwise the same.
static _Atomic uint32_t serial;

static struct wj_member *me(void) {
    return &wj_job->members[wj_state.my_pe];
}

void wj_teams_reset(void) {
    for (int slot = 0; slot < ROCSHMEMX_MAX_TEAMS; slot++)
        handles[slot] = slot ? ROCSHMEM_TEAM_INVALID : ROCSHMEM_TEAM_WORLD;
    me()->used_slots = 1;
}

rocshmemx_team_t wj_world(void) {
    return rocshmemx_unpack_team(ROCSHMEM_TEAM_WORLD, wj_state.n_pes);
}

bool wj_find_team(const char *call, rocshmem_team_t handle, rocshmemx_team_t *team) {
    *team = rocshmemx_unpack_team(handle, wj_state.n_pes);
    return (team->size && team->slot < ROCSHMEMX_MAX_TEAMS && handles[team->slot] == handle) ||
           wj_mistake(call, ROCSHMEMX_BAD_TEAM, 0, 0);
}

bool wj_check_pe(const char *call, rocshmemx_team_t team, int pe) {
    return (pe >= 0 && pe < team.size) || wj_mistake(call, ROCSHMEMX_BAD_PE, pe, team.size);
}

bool wj_find_team_if_any(const char *call, rocshmem_team_t handle, rocshmemx_team_t *team) {
    return wj_is_started(call) && handle != ROCSHMEM_TEAM_INVALID &&
           wj_find_team(call, handle, team);
}

int rocshmem_team_my_pe(rocshmem_team_t team) {
    rocshmemx_team_t found;
    return wj_find_team_if_any(__func__, team, &found) ? rocshmemx_team_pe(found, wj_state.my_pe)
                                                       : -1;
}

int rocshmem_team_n_pes(rocshmem_team_t team) {
    rocshmemx_team_t found;
    return wj_find_team_if_any(__func__, team, &found) ? found.size : -1;
}

int rocshmem_team_translate_pe(rocshmem_team_t src_team, int src_pe, rocshmem_team_t dest_team) {
    rocshmemx_team_t from, to;
    if (!wj_find_team_if_any(__func__, src_team, &from) ||
        !wj_find_team_if_any(__func__, dest_team, &to))
        return -1;
    return rocshmemx_team_pe(to, rocshmemx_world_pe(from, src_pe));
}

bool wj_team_fits(rocshmemx_team_t parent, int start, int stride, int size) {
    int64_t last = start + (int64_t)stride * ((int64_t)size - 1);
    return size > 0 && stride && start >= 0 && start < parent.size && last >= 0 &&
           last < parent.size;
}

// Returns -1 if the members have none free in common.
static int choose_slot(rocshmemx_team_t team) {
    uint64_t used = 0;
    for (int pe = 0; pe < team.size; pe++)
        used |= wj_job->members[rocshmemx_world_pe(team, pe)].used_slots;
    return __builtin_ffsll(~used) - 1;
}

// A member of the slot's last team may still be reading our count, so it must not go back.
static uint32_t first_round(rocshmemx_team_t team) {
    uint32_t latest = me()->seats[team.slot].arrivals;
    for (int pe = 0; pe < team.size; pe++) {
        uint32_t round = wj_job->members[rocshmemx_world_pe(team, pe)].seats[team.slot].arrivals;
        latest = (int32_t)(round - latest) > 0 ? round : latest;
    }
    return latest;
}

static rocshmem_team_t take_slot(const char *call, rocshmemx_team_t team, uint32_t round) {
    me()->seats[team.slot].arrivals = round;
    me()->used_slots |= (uint64_t)1 << team.slot;
    wj_note_use(WJ_TEAMS, __builtin_popcountll(me()->used_slots));
    wj_gpu_fill(call, (rocshmemx_barrier_t *)wj_state.heap + team.slot, 0,
                sizeof(rocshmemx_barrier_t));
    return handles[team.slot] = rocshmemx_pack_team(team, ++serial);
}

// Contexts cost nothing here, so a team needs no configuration.
int rocshmem_team_split_strided(rocshmem_team_t parent_team, int start, int stride, int size,
                                const rocshmem_team_config_t *config __attribute__((unused)),
                                long config_mask __attribute__((unused)),
                                rocshmem_team_t *new_team) {
    rocshmemx_team_t parent, team = {.slot = -1};
    *new_team = ROCSHMEM_TEAM_INVALID;
    stride = size == 1 ? 1 : stride;
    if (!wj_find_team_if_any(__func__, parent_team, &parent) ||
        !wj_meet(__func__, parent, wj_enter(__func__), "start %d, stride %d and size %d", start,
                 stride, size))
        return ROCSHMEM_ERROR;
    if (wj_team_fits(parent, start, stride, size)) {
        team =
            (rocshmemx_team_t){0, rocshmemx_world_pe(parent, start), stride * parent.stride, size};
        team.slot = choose_slot(team);
    }
    bool member = team.slot >= 0 && rocshmemx_team_pe(team, wj_state.my_pe) >= 0;
    uint32_t round = member ? first_round(team) : 0;
    // No slot may change until all have chosen, and no barrier may start until all have changed.
    if (!wj_part(__func__, parent))
        return ROCSHMEM_ERROR;
    if (member)
        *new_team = take_slot(__func__, team, round);
    if (!wj_part(__func__, parent))
        return ROCSHMEM_ERROR;
    if (!team.size)
        wj_refuse(__func__, "start %d, stride %d and size %d are out of range for a team of %d",
                  start, stride, size, parent.size);
    else if (team.slot < 0)
        wj_refuse(__func__, "a PE can be in at most %d teams", ROCSHMEMX_MAX_TEAMS);
    return team.slot < 0 ? ROCSHMEM_ERROR : ROCSHMEM_SUCCESS;
}

// Each split leaves out most PEs, so a PE keeps only the team that it was in.
static int split_line(rocshmem_team_t parent, int start, int stride, int size,
                      rocshmem_team_t *mine) {
    rocshmem_team_t made;
    int status = rocshmem_team_split_strided(parent, start, stride, size, NULL, 0, &made);
    *mine = made == ROCSHMEM_TEAM_INVALID ? *mine : made;
    return status;
}

int rocshmem_team_split_2d(rocshmem_team_t parent_team, int xrange,
                           const rocshmem_team_config_t *xaxis_config __attribute__((unused)),
                           long xaxis_mask __attribute__((unused)), rocshmem_team_t *xaxis_team,
                           const rocshmem_team_config_t *yaxis_config __attribute__((unused)),
                           long yaxis_mask __attribute__((unused)), rocshmem_team_t *yaxis_team) {
    rocshmemx_team_t parent;
    *xaxis_team = *yaxis_team = ROCSHMEM_TEAM_INVALID;
    if (!wj_find_team_if_any(__func__, parent_team, &parent) ||
        !wj_meet(__func__, parent, wj_enter(__func__), "rows of %d", xrange) ||
        !wj_part(__func__, parent))
        return ROCSHMEM_ERROR;
    if (xrange < 1)
        return !wj_refuse(__func__, "a row cannot have %d PEs", xrange);
    int width = MIN(xrange, parent.size), status = ROCSHMEM_SUCCESS;
    for (int first = 0; first < parent.size && !status; first += width)
        status = split_line(parent_team, first, 1, MIN(width, parent.size - first), xaxis_team);
    for (int first = 0; first < width && !status; first++)
        status =
            split_line(parent_team, first, width, howmany(parent.size - first, width), yaxis_team);
    if (status) {
        rocshmem_team_destroy(*xaxis_team);
        rocshmem_team_destroy(*yaxis_team);
        *xaxis_team = *yaxis_team = ROCSHMEM_TEAM_INVALID;
    }
    return status;
}

void rocshmem_team_destroy(rocshmem_team_t team) {
    rocshmemx_team_t found;
    if (!wj_find_team_if_any(__func__, team, &found) || team == ROCSHMEM_TEAM_WORLD ||
        !wj_meet(__func__, found, wj_enter(__func__), "%s", "") || !wj_part(__func__, found))
        return;
    handles[found.slot] = ROCSHMEM_TEAM_INVALID;
    me()->used_slots &= ~((uint64_t)1 << found.slot);
}
