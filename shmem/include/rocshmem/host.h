// The library's functions. Those that come in a version for each type are in families.h.
//
// A mistake, or the death of another PE, ends the process with a message and status 1.
#pragma once
#include "layout.h"

ROCSHMEMX_BEGIN
#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Each PE uses the HIP device that is current as it starts.
void rocshmem_init(void);
int rocshmem_init_thread(int requested, int *provided);
int rocshmem_get_uniqueid(rocshmem_uniqueid_t *uid);
int rocshmem_set_attr_uniqueid_args(int rank, int nranks, const rocshmem_uniqueid_t *uid,
                                    rocshmem_init_attr_t *attr);
int rocshmem_init_attr(unsigned flags, const rocshmem_init_attr_t *attr);
int rocshmem_hipmodule_init(hipModule_t module, hipStream_t stream);
void rocshmem_finalize(void);
void rocshmem_global_exit(int status);
int rocshmem_my_pe(void);
int rocshmem_n_pes(void);

void rocshmem_info_get_version(int *major, int *minor);
void rocshmem_info_get_name(char *name);
void rocshmem_vendor_get_version_info(int *major, int *minor, int *patch);
// Of the host's calls, on standard output.
void rocshmem_dump_stats(void);
void rocshmem_reset_stats(void);

// A call that is wrong says why, and gives ROCSHMEM_ERROR. The last two are always refused.
int rocshmem_buffer_register(void *addr, size_t length);
int rocshmem_buffer_unregister(void *addr);
void rocshmem_buffer_unregister_all(void);
void *rocshmem_buffer_register_symmetric(void *addr, size_t length);
int rocshmem_buffer_unregister_symmetric(void *addr);

// When the heap has no room, these say so and give NULL on every PE.
void *rocshmem_malloc(size_t size);
void *rocshmem_calloc(size_t count, size_t size);
void *rocshmem_align(size_t alignment, size_t size);
void rocshmem_free(void *ptr);
void *rocshmem_ptr(const void *dest, int pe);

// A split that is impossible says why, and gives ROCSHMEM_ERROR on every PE.
int rocshmem_team_split_strided(rocshmem_team_t parent_team, int start, int stride, int size,
                                const rocshmem_team_config_t *config, long config_mask,
                                rocshmem_team_t *new_team);
// Into rows of `xrange` PEs, of which the last may be short, and into columns.
int rocshmem_team_split_2d(rocshmem_team_t parent_team, int xrange,
                           const rocshmem_team_config_t *xaxis_config, long xaxis_mask,
                           rocshmem_team_t *xaxis_team, const rocshmem_team_config_t *yaxis_config,
                           long yaxis_mask, rocshmem_team_t *yaxis_team);
void rocshmem_team_destroy(rocshmem_team_t team);
int rocshmem_team_my_pe(rocshmem_team_t team);
int rocshmem_team_n_pes(rocshmem_team_t team);
int rocshmem_team_translate_pe(rocshmem_team_t src_team, int src_pe, rocshmem_team_t dest_team);

void rocshmem_fence(void);
void rocshmem_quiet(void);

void rocshmem_putmem_on_stream(void *dest, const void *source, size_t nelems, int pe,
                               hipStream_t stream);
void rocshmem_getmem_on_stream(void *dest, const void *source, size_t nelems, int pe,
                               hipStream_t stream);
void rocshmem_putmem_signal_on_stream(void *dest, const void *source, size_t nelems,
                                      uint64_t *sig_addr, uint64_t signal, int sig_op, int pe,
                                      hipStream_t stream);
void rocshmem_signal_wait_until_on_stream(uint64_t *sig_addr, int cmp, uint64_t cmp_value,
                                          hipStream_t stream);
void rocshmem_quiet_on_stream(hipStream_t stream);
void rocshmem_barrier_all_on_stream(hipStream_t stream);
void rocshmem_barrier_on_stream(rocshmem_team_t team, hipStream_t stream);
void rocshmem_sync_all_on_stream(hipStream_t stream);
void rocshmem_team_sync_on_stream(rocshmem_team_t team, hipStream_t stream);
void rocshmem_broadcastmem_on_stream(rocshmem_team_t team, void *dest, const void *source,
                                     size_t nelems, int pe_root, hipStream_t stream);
void rocshmem_alltoallmem_on_stream(rocshmem_team_t team, void *dest, const void *source,
                                    size_t size, hipStream_t stream);

// With false, nothing is printed and the process goes on: the call that failed just returns.
void rocshmemx_set_errors_fatal(bool fatal);
// The thread's first error since it last asked, or NULL. The text lasts until its next error.
const char *rocshmemx_take_error(void);
// Waits for the PE's device, and reports a mistake that a kernel made, or a PE that died.
void rocshmemx_synchronize(void);
// A number for the allocation that holds the address, which no other ever has, or else 0.
uint64_t rocshmemx_allocation(const void *ptr);
// A free that is not collective, for garbage collectors. It never fails, and does nothing if that
// allocation is gone. A heap that runs short takes the block back once every PE has abandoned it.
void rocshmemx_abandon(void *ptr, uint64_t allocation);
// Takes the place of a blocking collective call that this PE cannot make, so that the others fail.
void rocshmemx_decline(const char *call, rocshmem_team_t team);
bool rocshmemx_started(void);

// What families.h is made of; `call` names the caller in errors. device.hpp has their twins.
void rocshmemx_put(const char *call, int mode, rocshmem_team_t handle, void *dest,
                   const void *source, size_t bytes, int pe);
void rocshmemx_get(const char *call, int mode, rocshmem_team_t handle, void *dest,
                   const void *source, size_t bytes, int pe);
void rocshmemx_put_signal(const char *call, int mode, rocshmem_team_t handle, void *dest,
                          const void *source, size_t bytes, uint64_t *sig_addr, uint64_t signal,
                          int sig_op, int pe);
uint64_t rocshmemx_atomic(const char *call, rocshmem_team_t handle, int operation, const void *dest,
                          int size, uint64_t operand, uint64_t expected, int pe);
// Starts a round of a wait, after a pause unless it is round 0. False means that it must end.
bool rocshmemx_poll(const char *call, const void *ivars, size_t count, int size, int cmp,
                    uint64_t round);
uint64_t rocshmemx_peek(const char *call, const void *ivar, int size);
void rocshmemx_barrier(const char *call, int mode, rocshmem_team_t team);
int rocshmemx_collective(const char *call, int mode, const rocshmemx_collective_t *work);
int rocshmemx_collective_on_stream(const char *call, const rocshmemx_collective_t *work,
                                   hipStream_t stream);
// Among the PEs start, start + 2^log_stride and so on, which need be no team.
void rocshmemx_broadcast_in_set(const char *call, void *dest, const void *source, size_t bytes,
                                int root, int start, int log_stride, int size);
void rocshmemx_count_contexts(const char *call, int change);
// Each translation unit with kernels has a copy of the state, which the library keeps filled in.
void rocshmemx_add_state(const void *symbol);
void rocshmemx_remove_state(const void *symbol);

#pragma GCC visibility pop
#ifdef __cplusplus
}

static inline int rocshmem_hipmodule_init(hipModule_t module) {
    return rocshmem_hipmodule_init(module, nullptr);
}
#endif
ROCSHMEMX_END
