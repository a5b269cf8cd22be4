// Kernels that a program may launch, with one workgroup, to make one call. They are templates so
// that only a program that names one contains it. Include it through rocshmem.h.
#pragma once
#include "families.h"

namespace rocshmem {

#define ROCSHMEMX_KERNEL(name, parameters, ...)                                                    \
    template <int = 0> __global__ void rocshmem_##name##_kernel parameters {                       \
        __VA_ARGS__;                                                                               \
    }

ROCSHMEMX_KERNEL(barrier_all, (), rocshmem_barrier_all_wg())
ROCSHMEMX_KERNEL(sync_all, (), rocshmem_sync_all_wg())
ROCSHMEMX_KERNEL(barrier, (rocshmem_team_t team), rocshmem_barrier_wg(team))
ROCSHMEMX_KERNEL(team_sync, (rocshmem_team_t team), rocshmem_team_sync_wg(team))
ROCSHMEMX_KERNEL(alltoallmem, (rocshmem_team_t team, void *dest, const void *source, size_t size),
                 rocshmem_alltoallmem_wg(team, dest, source, size))
ROCSHMEMX_KERNEL(broadcastmem,
                 (rocshmem_team_t team, void *dest, const void *source, size_t nelems, int pe_root),
                 rocshmem_broadcastmem_wg(team, dest, source, nelems, pe_root))
ROCSHMEMX_KERNEL(putmem, (void *dest, const void *source, size_t nelems, int pe),
                 rocshmem_putmem_wg(dest, source, nelems, pe))
ROCSHMEMX_KERNEL(getmem, (void *dest, const void *source, size_t nelems, int pe),
                 rocshmem_getmem_wg(dest, source, nelems, pe))
ROCSHMEMX_KERNEL(putmem_signal,
                 (void *dest, const void *source, size_t nelems, uint64_t *sig_addr,
                  uint64_t signal, int sig_op, int pe),
                 rocshmem_putmem_signal_wg(dest, source, nelems, sig_addr, signal, sig_op, pe))
ROCSHMEMX_KERNEL(signal_wait_until, (uint64_t *sig_addr, int cmp, uint64_t cmp_value),
                 rocshmem_signal_wait_until(sig_addr, cmp, cmp_value))

template <class T, ROCSHMEM_OP operation>
__global__ void rocshmem_reduce_on_stream_kernel(rocshmem_team_t team, T *dest, const T *source,
                                                 int nelems) {
    constexpr int operations[] = {ROCSHMEMX_SUM, ROCSHMEMX_MAX, ROCSHMEMX_MIN, ROCSHMEMX_PROD,
                                  ROCSHMEMX_AND, ROCSHMEMX_OR,  ROCSHMEMX_XOR};
    constexpr int chosen = operations[operation];
    ROCSHMEMX_DESCRIBE_WORK(chosen, rocshmemx_type_of(dest), 0);
    rocshmemx_collective(__func__, ROCSHMEMX_WG, &work);
}

} // namespace rocshmem
