#include "gpu/scratch.h"

#include "exec/debugging.h"
#include "gpu/fault.h"
#include "gpu/signal.h"
#include "object/loaded.h"
#include "util/futex.h"
#include "util/log.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>

// What firmware writes to the inactive signal.
enum { WANTED_FOR_WAVE64 = 0x1, WANTED_FOR_WAVE32 = 0x400, DONE_WITH_IT = 0x200 };
enum { PROPERTY_USE_ONCE = 1 << 4 };
// No runtime refuses less than this for a wave. It is the most that gfx9's TMPRING_SIZE holds.
enum { ALWAYS_ALLOWED_BYTES = (8 << 20) - 1024, WAVE_GRANULE = 1024 };

// ROCm 5.2 can loop for ever in search of a smaller size.
#define PATIENCE (5 * WJ_SECOND)

static bool has_room(const wj_gpu_config *gpu, const wj_launch *launch, uint32_t lanes,
                     uint32_t waves_in_workgroup) {
    uint64_t wave_bytes = wj_round_up((uint64_t)launch->private_bytes * lanes, WAVE_GRANULE);
    uint64_t slots = (uint64_t)gpu->compute_units * gpu->scratch_slots_per_unit;
    uint64_t waves = waves_in_workgroup;
    for (int i = 0; i < 3; i++) {
        uint64_t workgroups =
            wj_round_up(launch->grid[i], launch->workgroup[i]) / launch->workgroup[i];
        waves = WJ_MIN(waves * workgroups, slots);
    }
    return wave_bytes <= ALWAYS_ALLOWED_BYTES &&
           (!gpu->callbacks.free_vram ||
            waves * wave_bytes <= gpu->callbacks.free_vram(gpu->callbacks.context));
}

static void ask(wj_queue *queue, const wj_launch *launch, uint32_t lanes) {
    queue->scratch =
        (wj_scratch){WJ_SCRATCH_ASKED, launch->descriptor, launch->private_bytes, wj_now()};
    if (!wj_signal_store(queue, queue->header->inactive_signal,
                         lanes == 32 ? WANTED_FOR_WAVE32 : WANTED_FOR_WAVE64))
        wj_report_bad_launch(queue, launch, WJ_QUEUE_BAD_LDS_SIZE,
                             "the GPU has no room for its %" PRIu32 " bytes of private memory",
                             launch->private_bytes);
}

static void report_refusal(const wj_queue *queue) {
    char *title = wj_kernel_title(queue->gpu->config.memory, queue->scratch.descriptor);
    wj_log("GPU %" PRIu32 ": cannot launch kernel %s: there is no scratch for %" PRIu32
           " bytes of private memory a work-item; VRAM is too full, or that is over the limit",
           queue->gpu->config.index, title, queue->scratch.private_bytes);
    free(title);
}

// ROCr may be waiting for what another queue has borrowed, or a debugger may have stopped it.
static void await_answer(wj_queue *queue) {
    const wj_queue *other;
    LIST_FOREACH(other, &queue->gpu->queues, in_gpu) {
        if (other->scratch.state == WJ_SCRATCH_LENT || wj_debugging.halts)
            queue->scratch.asked_at = wj_now();
    }
    if (wj_now() - queue->scratch.asked_at < PATIENCE)
        return;
    wj_queue_stop(queue);
    report_refusal(queue);
    queue->gpu->config.callbacks.hang(queue->gpu->config.callbacks.context);
}

bool wj_scratch_secure(wj_queue *queue, const wj_launch *launch, uint32_t lanes,
                       uint32_t waves_in_workgroup) {
    const wj_queue_header *header = queue->header;
    if (!header) // A PM4 queue brings its own.
        return true;
    int64_t request;
    switch (queue->scratch.state) {
    case WJ_SCRATCH_ASKED:
        if (!wj_signal_load(queue, header->inactive_signal, &request) || request) {
            await_answer(queue);
            return false;
        }
        queue->scratch.state =
            header->properties & PROPERTY_USE_ONCE ? WJ_SCRATCH_LENT : WJ_SCRATCH_SETTLED;
        return true;
    case WJ_SCRATCH_LENT:
        return !queue->running; // Then it is for this kernel, which was not ready.
    case WJ_SCRATCH_RETURNED:
        if (header->properties & PROPERTY_USE_ONCE)
            return false;
        queue->scratch.state = WJ_SCRATCH_SETTLED;
        break;
    case WJ_SCRATCH_SETTLED: break;
    }
    if ((uint64_t)launch->private_bytes * lanes <= (uint64_t)header->scratch_lane_bytes * 64 ||
        has_room(&queue->gpu->config, launch, lanes, waves_in_workgroup))
        return true;
    if (!queue->running) // ROCr looks for the packet at the read pointer.
        ask(queue, launch, lanes);
    return false;
}

void wj_scratch_kernel_ended(wj_queue *queue) {
    if (queue->scratch.state != WJ_SCRATCH_LENT || queue->stopped)
        return;
    queue->scratch.state = WJ_SCRATCH_RETURNED;
    wj_signal_store(queue, queue->header->inactive_signal, DONE_WITH_IT);
}

void wj_scratch_queue_paused(wj_queue *queue) {
    if (queue->scratch.state == WJ_SCRATCH_ASKED)
        report_refusal(queue);
}
