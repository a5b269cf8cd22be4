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
void rocshmemx_put(const char *call, int mode, rocshmem_ctx_t ctx, void *dest, const void *source,
                   size_t bytes, int pe);
void rocshmemx_get(const char *call, int mode, rocshmem_ctx_t ctx, void *dest, const void *source,
                   size_t bytes, int pe);
void rocshmemx_put_signal(const char *call, int mode, rocshmem_ctx_t ctx, void *dest,
                          const void *source, size_t bytes, uint64_t *sig_addr, uint64_t signal,
                          int sig_op, int pe);
uint64_t rocshmemx_atomic(const char *call, rocshmem_ctx_t ctx, int operation, const void *dest,
                          int size, uint64_t operand, uint64_t expected, int pe);
// Starts a round of a wait, after a pause unless it is round 0. False means that it must end.
bool rocshmemx_poll(const char *call, const void *ivars, size_t count, int size, int cmp,
                    uint64_t round);
uint64_t rocshmemx_peek(const char *call, const void *ivar, int size);
void rocshmemx_barrier(const char *call, int mode, rocshmem_team_t team);
int rocshmemx_collective(const char *call, int mode, const rocshmemx_collective_t *work);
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
