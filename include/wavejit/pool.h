// Lets an allocator of device memory describe its blocks to wavejit's memory and init checks.
// docs/checkers.md is the guide. Copy this file freely: it needs no library, and outside a checked
// run it does nothing.
//
// Once one block of an allocation is described, kernels may touch only its described blocks.
#ifndef WAVEJIT_POOL_H
#define WAVEJIT_POOL_H

#include <dlfcn.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    // At once. A block that is freed so must have no work left that the host has not waited for.
    WAVEJIT_ALLOCATED,
    WAVEJIT_FREED,
    // Behind the work that a hipStream_t has, as with hipMallocAsync and hipFreeAsync.
    WAVEJIT_ALLOCATED_IN_STREAM,
    WAVEJIT_FREED_IN_STREAM
} wavejit_block_event;

typedef void wavejit_block_function(wavejit_block_event event, const void *block, size_t size,
                                    void *stream);

#ifdef WAVEJIT_DEFINES_POOL_CALLS
__attribute__((visibility("default"))) wavejit_block_function wavejit_describe_block;
#else
// The size counts only for an allocation. Either event may change what the block holds.
static inline void wavejit_block(wavejit_block_event event, const void *block, size_t size,
                                 void *stream) {
    union {
        void *address;
        wavejit_block_function *function;
    } found;
    found.address = dlsym(NULL, "wavejit_describe_block"); // NULL is glibc's RTLD_DEFAULT.
    if (found.address)
        found.function(event, block, size, stream);
}
#endif

#ifdef __cplusplus
}
#endif

#endif
