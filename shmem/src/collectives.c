// Barriers, broadcasts, exchanges and reductions. The blocking ones meet on the host, where the
// PEs' arguments are compared. Those on a stream meet in kernels.
#include "errors.h"
#include "gpu.h"
#include "health.h"
#include "heap.h"
#include "meeting.h"
#include "statistics.h"
#include "teams.h"

#include <rocshmem/host.h>

// A PE that a split left out may call a barrier with the rest, and passes at once.
void rocshmemx_barrier(const char *call, int mode __attribute__((unused)), rocshmem_team_t team) {
    rocshmemx_team_t found;
    wj_count(WJ_BARRIERS);
    if (wj_find_team_if_any(call, team, &found) &&
        wj_meet(call, found, wj_enter(call) && wj_gpu_wait_for_stream(call), "%s", ""))
        wj_part(call, found);
}

void rocshmemx_decline(const char *call, rocshmem_team_t team) {
    rocshmemx_team_t found;
    if (wj_find_team_if_any(call, team, &found))
        wj_meet(call, found, false, "%s", "");
}

static void queue_barrier(const char *call, rocshmem_team_t handle, hipStream_t stream) {
    rocshmemx_team_t team;
    wj_count(WJ_BARRIERS);
    if (wj_find_team_if_any(call, handle, &team) && wj_enter(call))
        wj_gpu_barrier(call, team, stream);
}

void rocshmem_barrier_all_on_stream(hipStream_t stream) {
    queue_barrier(__func__, ROCSHMEM_TEAM_WORLD, stream);
}

void rocshmem_barrier_on_stream(rocshmem_team_t team, hipStream_t stream) {
    queue_barrier(__func__, team, stream);
}

void rocshmem_sync_all_on_stream(hipStream_t stream) {
    queue_barrier(__func__, ROCSHMEM_TEAM_WORLD, stream);
}

void rocshmem_team_sync_on_stream(rocshmem_team_t team, hipStream_t stream) {
    queue_barrier(__func__, team, stream);
}

static bool check_work(const char *call, const rocshmemx_collective_t *work,
                       rocshmemx_team_t team) {
    size_t size = work->type & ROCSHMEMX_SIZE;
    return wj_check_pe(call, team, work->root) &&
           wj_check_symmetric(call, work->source, rocshmemx_source_bytes(work, team.size), size) &&
           wj_check_symmetric(call, work->dest, rocshmemx_dest_bytes(work, team.size), size);
}

int rocshmemx_collective(const char *call, int mode __attribute__((unused)),
                         const rocshmemx_collective_t *work) {
    rocshmemx_team_t team;
    if (!wj_is_started(call) || !wj_find_team(call, work->team, &team))
        return ROCSHMEM_ERROR;
    wj_count(WJ_COLLECTIVES);
    // Only an address that other PEs use has to be the same on all.
    bool read_by_peers = work->bytes && work->operation <= ROCSHMEMX_BROADCAST;
    bool written_by_peers = work->bytes && work->operation != ROCSHMEMX_BROADCAST;
    bool valid = wj_enter(call) && check_work(call, work, team) && wj_gpu_wait_for_stream(call);
    if (!wj_meet(call, team, valid, "%zu bytes from offset %zu to %zu with root %d", work->bytes,
                 read_by_peers ? wj_heap_offset(work->source) : 0,
                 written_by_peers ? wj_heap_offset(work->dest) : 0, work->root))
        return ROCSHMEM_ERROR;
    bool done = wj_gpu_contribute(call, *work, wj_stream) && wj_gpu_wait_for_stream(call);
    return wj_part(call, team) && done ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR;
}

void rocshmemx_broadcast_in_set(const char *call, void *dest, const void *source, size_t bytes,
                                int root, int start, int log_stride, int size) {
    if (!wj_enter(call))
        return;
    wj_count(WJ_COLLECTIVES);
    rocshmemx_team_t set = {0, start, (unsigned)log_stride < 30 ? 1 << log_stride : 0, size};
    if (!wj_team_fits(wj_world(), start, set.stride, size) ||
        rocshmemx_team_pe(set, wj_state.my_pe) < 0) {
        wj_fail(call, "start %d, stride 2^%d and size %d are no set of PEs that has this one",
                start, log_stride, size);
        return;
    }
    if (!wj_check_pe(call, set, root) || !wj_check_symmetric(call, source, bytes, 1) ||
        !wj_check_symmetric(call, dest, bytes, 1) || !wj_gpu_wait_for_stream(call) ||
        !wj_meet_in_pairs(call, set))
        return;
    const char *heap = wj_state.heaps[rocshmemx_world_pe(set, root)];
    if (wj_gpu_copy(call, dest, heap + (bytes ? wj_heap_offset(source) : 0), bytes, wj_stream))
        wj_gpu_wait_for_stream(call);
    wj_meet_in_pairs(call, set);
}

int rocshmemx_collective_on_stream(const char *call, const rocshmemx_collective_t *work,
                                   hipStream_t stream) {
    rocshmemx_team_t team;
    wj_count(WJ_COLLECTIVES);
    return !(wj_enter(call) && wj_find_team(call, work->team, &team) &&
             check_work(call, work, team) && wj_gpu_barrier(call, team, stream) &&
             wj_gpu_contribute(call, *work, stream) && wj_gpu_barrier(call, team, stream));
}

void rocshmem_broadcastmem_on_stream(rocshmem_team_t team, void *dest, const void *source,
                                     size_t nelems, int pe_root, hipStream_t stream) {
    rocshmemx_collective_t work = {ROCSHMEMX_BROADCAST, 1, pe_root, team, dest, source, nelems};
    rocshmemx_collective_on_stream(__func__, &work, stream);
}

void rocshmem_alltoallmem_on_stream(rocshmem_team_t team, void *dest, const void *source,
                                    size_t size, hipStream_t stream) {
    rocshmemx_collective_t work = {ROCSHMEMX_ALLTOALL, 1, 0, team, dest, source, size};
    rocshmemx_collective_on_stream(__func__, &work, stream);
}
