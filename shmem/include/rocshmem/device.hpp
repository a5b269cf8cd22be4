// The functions for kernels. They are all inline, so a program needs no -fgpu-rdc.
//
// A call with a wrong argument does nothing, and leaves a report that the host turns into an error.
#pragma once
#include "host.h"
#include "mechanics.hpp"

namespace rocshmem {
namespace detail {

static const struct Registration {
    const void *symbol;
    explicit Registration(const void *state) : symbol(state) {
        rocshmemx_add_state(symbol);
    }
    ~Registration() {
        rocshmemx_remove_state(symbol);
    }
} registration(&rocshmemx_state);

// Before start-up, there is nowhere to leave a report.
__device__ __attribute__((noinline, cold)) static void stop_unstarted(const char *call) {
    printf("rocshmem: %s, in a kernel: rocSHMEM has not been started\n", call);
    __builtin_trap();
}

__device__ static inline const rocshmemx_state_t &state(const char *call) {
    if (!rocshmemx_state.n_pes)
        stop_unstarted(call);
    return rocshmemx_state;
}

__device__ __attribute__((noinline, cold)) static void report(const char *call, uint32_t mistake,
                                                              uint64_t value, uint64_t limit) {
    rocshmemx_report_t *to = state(call).report;
    if (modify<uint32_t>(ROCSHMEMX_COMPARE_SWAP, &to->mistake, ROCSHMEMX_BEING_WRITTEN, 0))
        return;
    to->value = value;
    to->limit = limit;
    for (size_t i = 0; i < sizeof to->call - 1 && (to->call[i] = call[i]); i++) {
    }
    __atomic_store_n(&to->mistake, mistake, __ATOMIC_RELEASE);
}

__device__ static inline bool require(bool holds, const char *call, uint32_t mistake,
                                      uint64_t value, uint64_t limit = 0) {
    if (!holds)
        report(call, mistake, value, limit);
    return holds;
}

__device__ static inline rocshmemx_team_t team_of(const char *call, rocshmem_team_t handle) {
    return rocshmemx_unpack_team(handle, state(call).n_pes);
}

__device__ static inline bool check_pe(const char *call, rocshmemx_team_t team, int pe) {
    return require(team.size, call, ROCSHMEMX_BAD_TEAM, 0) &&
           require(pe >= 0 && pe < team.size, call, ROCSHMEMX_BAD_PE, pe, team.size);
}

__device__ static inline bool check_range(const char *call, const void *start, size_t bytes,
                                          int alignment = 1) {
    size_t size = state(call).heap_size, offset = uintptr_t(start) - uintptr_t(state(call).heap);
    const uint8_t *allocated = state(call).allocated;
    return !bytes || (require(offset < size && bytes <= size - offset, call, ROCSHMEMX_OUTSIDE_HEAP,
                              uintptr_t(start), bytes) &&
                      require(allocated[offset / ROCSHMEMX_GRANULE] &&
                                  allocated[(offset + bytes - 1) / ROCSHMEMX_GRANULE],
                              call, ROCSHMEMX_NOT_ALLOCATED, uintptr_t(start), bytes) &&
                      require(offset % alignment == 0, call, ROCSHMEMX_MISALIGNED, uintptr_t(start),
                              alignment));
}

// The local side of a transfer may be any memory, but not a part of the heap that is free.
__device__ static inline bool check_local(const char *call, const void *start, size_t bytes) {
    return uintptr_t(start) - uintptr_t(state(call).heap) >= state(call).heap_size ||
           check_range(call, start, bytes);
}

__device__ static inline void *reach(const char *call, rocshmem_team_t handle, const void *start,
                                     size_t bytes, int pe, int alignment = 1) {
    rocshmemx_team_t team = team_of(call, handle);
    if (!check_pe(call, team, pe) || !check_range(call, start, bytes, alignment))
        return nullptr;
    return on_pe(const_cast<void *>(start), rocshmemx_world_pe(team, pe));
}

// Copies are made by the calling threads, so a non-blocking one only lacks the last fence.
__device__ static inline void transfer(int mode, bool valid, void *to, const void *from,
                                       size_t bytes) {
    if (mode & (ROCSHMEMX_WAVE | ROCSHMEMX_WG))
        gather(mode);
    if (valid)
        copy(crew_of(mode), to, from, bytes);
    if (mode != ROCSHMEMX_NBI)
        gather(mode);
}

} // namespace detail

__device__ static inline int rocshmem_my_pe() {
    return detail::state(__func__).my_pe;
}

__device__ static inline int rocshmem_n_pes() {
    return detail::state(__func__).n_pes;
}

__device__ static inline int rocshmem_team_my_pe(rocshmem_team_t team) {
    return rocshmemx_team_pe(detail::team_of(__func__, team), rocshmem_my_pe());
}

__device__ static inline int rocshmem_team_n_pes(rocshmem_team_t team) {
    return team == ROCSHMEM_TEAM_INVALID ? -1 : detail::team_of(__func__, team).size;
}

__device__ static inline int rocshmem_team_translate_pe(rocshmem_team_t src_team, int src_pe,
                                                        rocshmem_team_t dest_team) {
    int world_pe = rocshmemx_world_pe(detail::team_of(__func__, src_team), src_pe);
    return rocshmemx_team_pe(detail::team_of(__func__, dest_team), world_pe);
}

__device__ static inline void *rocshmem_ptr(const void *dest, int pe) {
    return detail::reach(__func__, ROCSHMEM_TEAM_WORLD, dest, 1, pe);
}

#define ROCSHMEMX_FENCE(name, ...)                                                                 \
    __device__ static inline void name(__VA_ARGS__) {                                              \
        __threadfence_system();                                                                    \
    }
ROCSHMEMX_FENCE(rocshmem_fence, void)
ROCSHMEMX_FENCE(rocshmem_fence, int)
ROCSHMEMX_FENCE(rocshmem_ctx_fence, rocshmem_ctx_t, int)
ROCSHMEMX_FENCE(rocshmem_quiet, void)
ROCSHMEMX_FENCE(rocshmem_pe_quiet, const int *, size_t)
ROCSHMEMX_FENCE(rocshmem_ctx_pe_quiet, rocshmem_ctx_t, const int *, size_t)
ROCSHMEMX_FENCE(rocshmem_threadfence_system, void)
ROCSHMEMX_FENCE(rocshmem_ctx_threadfence_system, rocshmem_ctx_t)

// A workgroup has no resources to set up or to give back.
__device__ static inline void rocshmem_wg_init() {
    detail::state(__func__);
}

__device__ static inline void rocshmem_wg_finalize() {
    __threadfence_system();
}

__device__ static inline void rocshmem_wg_init_thread(int, int *provided) {
    detail::state(__func__);
    *provided = ROCSHMEM_THREAD_MULTIPLE;
}

// Copies are never staged in LDS, as in AMD's usual build.
ROCSHMEMX_ANYWHERE size_t rocshmem_query_lds_stage_bytes() {
    return 0;
}

ROCSHMEMX_ANYWHERE size_t rocshmem_query_tdm_lds_bytes() {
    return 0;
}

__device__ static inline void rocshmem_set_lds_stage(void *, size_t) {}
__device__ static inline void rocshmem_set_tdm_lds(void *, size_t) {}

// Contexts are counted only for the host's warning. Fewer workgroups may run at once here than on
// a large GPU, so each is taken to have all earlier ones of its grid beside it.
__device__ static inline int rocshmem_wg_team_create_ctx(rocshmem_team_t team, long,
                                                         rocshmem_ctx_t *ctx) {
    *ctx = {team, team};
    if (team && detail::crew_of(ROCSHMEMX_WG).rank == 0) {
        rocshmemx_report_t *report = detail::state(__func__).report;
        uint32_t held = __atomic_fetch_add(&report->contexts, 1, __ATOMIC_RELAXED);
        uint32_t earlier = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
        __atomic_fetch_max(&report->most_contexts, max(held, earlier) + 1, __ATOMIC_RELAXED);
    }
    __syncthreads();
    return team ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR;
}

__device__ static inline int rocshmem_wg_ctx_create(int64_t options, rocshmem_ctx_t *ctx) {
    return rocshmem_wg_team_create_ctx(ROCSHMEM_TEAM_WORLD, options, ctx);
}

__device__ static inline int rocshmem_wg_ctx_create(rocshmem_ctx_t *ctx) {
    return rocshmem_wg_ctx_create(ROCSHMEM_CTX_ZERO, ctx);
}

__device__ static inline void rocshmem_wg_ctx_destroy(rocshmem_ctx_t *ctx) {
    if (detail::crew_of(ROCSHMEMX_WG).rank == 0 && ctx->team_opaque)
        __atomic_fetch_sub(&detail::state(__func__).report->contexts, 1, __ATOMIC_RELAXED);
    __threadfence_system();
}

__device__ static inline void rocshmemx_put(const char *call, int mode, rocshmem_team_t handle,
                                            void *dest, const void *source, size_t bytes, int pe) {
    void *to = detail::reach(call, handle, dest, bytes, pe);
    detail::transfer(mode, to && detail::check_local(call, source, bytes), to, source, bytes);
}

__device__ static inline void rocshmemx_get(const char *call, int mode, rocshmem_team_t handle,
                                            void *dest, const void *source, size_t bytes, int pe) {
    void *from = detail::reach(call, handle, source, bytes, pe);
    detail::transfer(mode, from && detail::check_local(call, dest, bytes), dest, from, bytes);
}

__device__ static inline void rocshmemx_put_signal(const char *call, int mode,
                                                   rocshmem_team_t handle, void *dest,
                                                   const void *source, size_t bytes,
                                                   uint64_t *sig_addr, uint64_t signal, int sig_op,
                                                   int pe) {
    void *to = detail::reach(call, handle, dest, bytes, pe);
    void *flag = detail::reach(call, handle, sig_addr, 8, pe, 8);
    bool add = sig_op == ROCSHMEM_SIGNAL_ADD;
    bool valid = to && flag && detail::check_local(call, source, bytes) &&
                 detail::require(add || sig_op == ROCSHMEM_SIGNAL_SET, call,
                                 ROCSHMEMX_BAD_SIGNAL_OP, sig_op);
    detail::transfer(mode & ~ROCSHMEMX_NBI, valid, to, source, bytes);
    if (valid && detail::crew_of(mode).rank == 0)
        detail::atomic(add ? ROCSHMEMX_ADD : ROCSHMEMX_SWAP, flag, 8, signal, 0);
}

__device__ static inline uint64_t rocshmemx_atomic(const char *call, rocshmem_team_t handle,
                                                   int operation, const void *dest, int size,
                                                   uint64_t operand, uint64_t expected, int pe) {
    void *at = detail::reach(call, handle, dest, size, pe, size);
    return at ? detail::atomic(operation, at, size, operand, expected) : 0;
}

__device__ static inline bool rocshmemx_poll(const char *call, const void *ivars, size_t count,
                                             int size, int cmp, uint64_t round) {
    if (round)
        return detail::pause();
    return detail::require(unsigned(cmp) <= ROCSHMEM_CMP_LE, call, ROCSHMEMX_BAD_COMPARISON, cmp) &&
           detail::check_range(call, ivars, rocshmemx_bytes(count, size), size);
}

__device__ static inline uint64_t rocshmemx_peek(const char *, const void *ivar, int size) {
    uint64_t bits = detail::load(ivar, size);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return bits;
}

__device__ static inline void rocshmemx_barrier(const char *call, int mode, rocshmem_team_t team) {
    detail::gather(mode);
    if (team != ROCSHMEM_TEAM_INVALID && detail::crew_of(mode).rank == 0)
        detail::barrier(detail::team_of(call, team));
    detail::gather(mode);
}

__device__ static inline int rocshmemx_collective(const char *call, int mode,
                                                  const rocshmemx_collective_t *work) {
    rocshmemx_team_t team = detail::team_of(call, work->team);
    bool valid = detail::check_pe(call, team, work->root) &&
                 detail::check_range(call, work->source, rocshmemx_source_bytes(work, team.size)) &&
                 detail::check_range(call, work->dest, rocshmemx_dest_bytes(work, team.size));
    rocshmemx_barrier(call, mode, work->team);
    if (valid)
        detail::contribute(detail::crew_of(mode), *work);
    rocshmemx_barrier(call, mode, work->team);
    return valid ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR;
}

// The arrays are each PE's own, so a receiver first posts where each sender's part goes.
__device__ static inline void
rocshmemx_alltoallv(const char *call, rocshmem_team_t handle, size_t size, char *dest,
                    const size_t *dest_nelems, const size_t *dest_displs, const char *source,
                    const size_t *source_nelems, const size_t *source_displs) {
    rocshmemx_team_t team = detail::team_of(call, handle);
    if (!detail::check_pe(call, team, 0))
        return;
    detail::Crew crew = detail::crew_of(ROCSHMEMX_WG);
    char *heap = rocshmemx_state.heap;
    auto *landings = (rocshmemx_landing_t *)((rocshmemx_barrier_t *)heap + ROCSHMEMX_MAX_TEAMS) +
                     size_t(team.slot) * ROCSHMEMX_MAX_PES;
    __syncthreads();
    for (size_t pe = crew.rank; pe < size_t(team.size); pe += crew.size) {
        char *start = dest + dest_displs[pe] * size;
        size_t bytes = rocshmemx_bytes(dest_nelems[pe], size);
        landings[pe] = {uint64_t(start - heap),
                        detail::check_range(call, start, bytes) ? bytes : 0};
    }
    rocshmemx_barrier(call, ROCSHMEMX_WG, handle);
    const rocshmemx_landing_t *mine = landings + rocshmemx_team_pe(team, rocshmemx_state.my_pe);
    for (int pe = 0; pe < team.size; pe++) {
        int peer = rocshmemx_world_pe(team, pe);
        rocshmemx_landing_t landing = *detail::on_pe(mine, peer);
        const char *start = source + source_displs[pe] * size;
        size_t bytes = rocshmemx_bytes(source_nelems[pe], size);
        if (detail::require(bytes == landing.bytes, call, ROCSHMEMX_UNEXPECTED_BYTES, bytes,
                            landing.bytes) &&
            detail::check_range(call, start, bytes))
            detail::copy(crew, detail::on_pe(heap + landing.offset, peer), start, bytes);
    }
    rocshmemx_barrier(call, ROCSHMEMX_WG, handle);
}

} // namespace rocshmem
