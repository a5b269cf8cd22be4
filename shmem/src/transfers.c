// The calls that involve one other PE: puts, gets, atomics, signals and waits.
#include "errors.h"
#include "gpu.h"
#include "health.h"
#include "heap.h"
#include "statistics.h"
#include "teams.h"

#include <rocshmem/host.h>
#include <unistd.h>

enum { LONGEST_PAUSE_MICROSECONDS = 1000 };

// Where this process sees the PE's copy, or NULL.
static void *reach(const char *call, rocshmem_team_t handle, const void *start, size_t bytes,
                   size_t alignment, int pe) {
    rocshmemx_team_t team;
    if (!wj_enter(call) || !wj_find_team(call, handle, &team) || !wj_check_pe(call, team, pe) ||
        !wj_check_symmetric(call, start, bytes, alignment))
        return NULL;
    return wj_state.heaps[rocshmemx_world_pe(team, pe)] + (bytes ? wj_heap_offset(start) : 0);
}

void *rocshmem_ptr(const void *dest, int pe) {
    return reach(__func__, ROCSHMEM_TEAM_WORLD, dest, 1, 1, pe);
}

static bool put(const char *call, rocshmem_team_t handle, void *dest, const void *source,
                size_t bytes, int pe, hipStream_t stream) {
    wj_count(WJ_PUTS);
    void *to = reach(call, handle, dest, bytes, 1, pe);
    return to && wj_check_local(call, source, bytes) &&
           wj_gpu_copy(call, to, source, bytes, stream);
}

static bool get(const char *call, rocshmem_team_t handle, void *dest, const void *source,
                size_t bytes, int pe, hipStream_t stream) {
    wj_count(WJ_GETS);
    void *from = reach(call, handle, source, bytes, 1, pe);
    return from && wj_check_local(call, dest, bytes) &&
           wj_gpu_copy(call, dest, from, bytes, stream);
}

static bool put_signal(const char *call, rocshmem_team_t handle, void *dest, const void *source,
                       size_t bytes, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe,
                       hipStream_t stream) {
    void *flag = reach(call, handle, sig_addr, sizeof *sig_addr, sizeof *sig_addr, pe);
    bool add = sig_op == ROCSHMEM_SIGNAL_ADD;
    if (flag && !add && sig_op != ROCSHMEM_SIGNAL_SET)
        return wj_mistake(call, ROCSHMEMX_BAD_SIGNAL_OP, sig_op, 0);
    return flag && put(call, handle, dest, source, bytes, pe, stream) &&
           wj_gpu_signal(call, add ? ROCSHMEMX_ADD : ROCSHMEMX_SWAP, flag, signal, stream);
}

static void complete(const char *call, int mode, bool queued) {
    if (queued && !(mode & ROCSHMEMX_NBI))
        wj_gpu_wait_for_stream(call);
}

void rocshmemx_put(const char *call, int mode, rocshmem_team_t handle, void *dest,
                   const void *source, size_t bytes, int pe) {
    complete(call, mode, put(call, handle, dest, source, bytes, pe, wj_stream));
}

void rocshmemx_get(const char *call, int mode, rocshmem_team_t handle, void *dest,
                   const void *source, size_t bytes, int pe) {
    complete(call, mode, get(call, handle, dest, source, bytes, pe, wj_stream));
}

void rocshmemx_put_signal(const char *call, int mode, rocshmem_team_t handle, void *dest,
                          const void *source, size_t bytes, uint64_t *sig_addr, uint64_t signal,
                          int sig_op, int pe) {
    complete(
        call, mode,
        put_signal(call, handle, dest, source, bytes, sig_addr, signal, sig_op, pe, wj_stream));
}

void rocshmem_putmem_on_stream(void *dest, const void *source, size_t nelems, int pe,
                               hipStream_t stream) {
    put(__func__, ROCSHMEM_TEAM_WORLD, dest, source, nelems, pe, stream);
}

void rocshmem_getmem_on_stream(void *dest, const void *source, size_t nelems, int pe,
                               hipStream_t stream) {
    get(__func__, ROCSHMEM_TEAM_WORLD, dest, source, nelems, pe, stream);
}

void rocshmem_putmem_signal_on_stream(void *dest, const void *source, size_t nelems,
                                      uint64_t *sig_addr, uint64_t signal, int sig_op, int pe,
                                      hipStream_t stream) {
    put_signal(__func__, ROCSHMEM_TEAM_WORLD, dest, source, nelems, sig_addr, signal, sig_op, pe,
               stream);
}

uint64_t rocshmemx_atomic(const char *call, rocshmem_team_t handle, int operation, const void *dest,
                          int size, uint64_t operand, uint64_t expected, int pe) {
    wj_count(WJ_ATOMICS);
    void *at = reach(call, handle, dest, size, size, pe);
    return at ? wj_gpu_atomic(call, operation, at, size, operand, expected) : 0;
}

bool rocshmemx_poll(const char *call, const void *ivars, size_t count, int size, int cmp,
                    uint64_t round) {
    if (round)
        usleep(round < LONGEST_PAUSE_MICROSECONDS / 10 ? 10 * round : LONGEST_PAUSE_MICROSECONDS);
    return wj_enter(call) && wj_check_symmetric(call, ivars, rocshmemx_bytes(count, size), size) &&
           ((unsigned)cmp <= ROCSHMEM_CMP_LE || wj_mistake(call, ROCSHMEMX_BAD_COMPARISON, cmp, 0));
}

uint64_t rocshmemx_peek(const char *call, const void *ivar, int size) {
    return wj_gpu_atomic(call, ROCSHMEMX_LOAD, (void *)ivar, size, 0, 0);
}

void rocshmem_signal_wait_until_on_stream(uint64_t *sig_addr, int cmp, uint64_t cmp_value,
                                          hipStream_t stream) {
    if (rocshmemx_poll(__func__, sig_addr, 1, sizeof *sig_addr, cmp, 0))
        wj_gpu_wait(__func__, sig_addr, cmp, cmp_value, stream);
}

// The host's calls share one stream, which keeps them in order.
void rocshmem_fence(void) {
    wj_enter(__func__);
}

void rocshmem_quiet(void) {
    if (wj_enter(__func__))
        wj_gpu_wait_for_stream(__func__);
}

void rocshmem_quiet_on_stream(hipStream_t stream) {
    if (wj_enter(__func__))
        wj_gpu_follow_host(__func__, stream);
}
