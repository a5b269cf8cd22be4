// Tells the checks what a queue does that orders work: see check/streams. These do nothing unless
// the run has a check.
#pragma once

#include "gpu/queue.h"

void wj_watch_queue(wj_queue *queue);
void wj_unwatch_queue(wj_queue *queue);

// For the queue's next packet, a kernel. The first gives NULL if there is no check.
struct wj_work *wj_kernel_work_begin(wj_queue *queue, const wj_packet *packet);
// The kernel has been accepted, and is about to run.
void wj_kernel_work_runs(const struct wj_work *work);
void wj_kernel_work_end(wj_queue *queue, struct wj_work *work);

// Around a packet of a copy engine, and before each piece that it reads or writes. With `data`, a
// write of the same bytes is no race.
void wj_transfer_begin(wj_queue *queue, uint64_t destination, bool fills);
void wj_transfer_access(wj_queue *queue, const uint8_t *host, uint64_t size, bool write,
                        const uint8_t *data);
void wj_transfer_end(wj_queue *queue);

// Before the queue changes the signal at or around this address, and after it has waited for one.
void wj_queue_signals(wj_queue *queue, uint64_t address);
void wj_queue_has_waited(wj_queue *queue, uint64_t address);
