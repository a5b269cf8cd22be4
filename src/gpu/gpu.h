// The hardware, as the driver sees it: GPUs that run what programs put in their queues. One pool of
// threads serves every GPU of the process. All functions are safe to call from any thread, but not
// from a callback.
//
// A doorbell only says when to look, and is never read. A runtime publishes its write pointer
// before it rings, so that gives the same work, whatever a recycled doorbell holds and however
// often its page is mapped.
#pragma once

#include "gpu/config.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Sizes the pool, before the first queue is made. With 0, the default, it follows the CPU affinity
// and the cgroup quota.
void wj_gpu_set_threads(unsigned count);

// This is cheap, and starts no thread.
wj_gpu *wj_gpu_create(const wj_gpu_config *config);
// Destroy its queues first.
void wj_gpu_destroy(wj_gpu *gpu);

// What GET_CLOCK_COUNTERS reports as the GPU's counter at `now`, a value of wj_now().
uint64_t wj_gpu_clock(const wj_gpu *gpu, uint64_t now);

// Returns NULL when the ring or a pointer is not mapped, or the ring's size is not a power of two.
// They must stay mapped until the queue is paused or destroyed.
wj_queue *wj_queue_create(wj_gpu *gpu, const wj_queue_config *config);

// UPDATE_QUEUE. A queue that is not `active` starts no more packets, and its ring is ignored.
// Returns false, and changes nothing, for a ring that wj_queue_create would refuse.
bool wj_queue_update(wj_queue *queue, uint64_t ring, uint64_t ring_bytes, bool active);

// Abandons the queue's running kernels, and returns once no thread touches it.
void wj_queue_destroy(wj_queue *queue);

// Says that a thread is about to sleep on the GPUs, as in WAIT_EVENTS, so that an idle pool looks
// at its queues at once.
void wj_gpu_expect_work(void);

// Like mmap, for pages that a program rings doorbells in.
void *wj_gpu_map_doorbells(void *address, size_t size, int protection, int flags);

// Says that the doorbell of the AQL queue whose amd_queue_t is at this address is about to ring.
void wj_gpu_ring(uint64_t queue);

// Whether the GPUs have done all that they can do by themselves.
bool wj_gpu_is_quiet(void);

// Call it in a forked child. It forgets the parent's threads, GPUs and queues, which must not be
// used or destroyed afterwards.
void wj_gpu_reset_after_fork(void);
