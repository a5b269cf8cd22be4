// What AQL, PM4 and SDMA queues share: a ring, and the ways in which a queue fails.
#pragma once

#include "check/records.h"
#include "gpu/device.h"
#include "gpu/packet.h"
#include "util/pool.h"

#include <stdatomic.h>
#include <sys/types.h>

// The parts of ROCr's amd_queue_t that hardware uses, around an AQL queue's read pointer.
typedef struct {
    uint8_t before_read_index[128];
    uint64_t read_index;
    uint32_t read_index_at;
    uint32_t scratch_size; // COMPUTE_TMPRING_SIZE.
    uint32_t scratch_buffer[4];
    uint64_t scratch_address, scratch_bytes;
    _Atomic uint32_t scratch_lane_bytes; // That the queue has, counted in waves of 64.
    _Atomic uint32_t properties;
    uint64_t reserved;
    uint64_t inactive_signal;
} wj_queue_header;

// KFD's kfd_context_save_area_header. The first four are measured from it.
typedef struct {
    uint32_t control_stack, control_stack_bytes, waves_end, wave_bytes;
    uint32_t debuggers_memory, debuggers_bytes;
    uint64_t error_word;
    uint32_t error_event, reserved;
} wj_save_area_header;

// What firmware writes to the inactive signal.
typedef enum {
    WJ_QUEUE_BAD_DIMENSIONS = 0x2,
    WJ_QUEUE_BAD_LDS_SIZE = 0x4,
    WJ_QUEUE_BAD_CODE = 0x8,
    WJ_QUEUE_BAD_PACKET = 0x20,
    WJ_QUEUE_BAD_WORKGROUP_SIZE = 0x40,
    WJ_QUEUE_OUT_OF_REGISTERS = 0x80,
    WJ_QUEUE_BAD_VENDOR_PACKET = 0x100,
    WJ_QUEUE_BAD_APERTURE = 0x20000000,
    WJ_QUEUE_ILLEGAL_INSTRUCTION = 0x40000000,
} wj_queue_error;
#define WJ_QUEUE_TRAP UINT32_C(0x80000000) // Too large for an enumerator.

// Of the work that a queue has had since it was last idle: see gpu/arrival.h.
typedef struct {
    uint64_t time; // By wj_now(), or 0 while the queue is idle.
    uint64_t ran;
    bool has_begun;
    struct {
        pid_t id; // 0 if it is not known, or has had its head start.
        clockid_t clock;
        uint64_t used, end; // By that clock.
        uint64_t last_look, next_look;
        unsigned naps; // The looks that found it asleep.
    } ringer;
} wj_arrival;

// See gpu/pm4.h.
enum { WJ_COMPUTE_REGISTERS = 0x100, WJ_DEEPEST_BUFFER = 2 };
typedef struct {
    uint32_t registers[WJ_COMPUTE_REGISTERS];
    unsigned depth;
    struct {
        uint64_t address;
        uint32_t left; // In dwords.
    } buffers[WJ_DEEPEST_BUFFER];
} wj_pm4;

// See gpu/scratch.h.
typedef struct {
    enum {
        WJ_SCRATCH_SETTLED,
        WJ_SCRATCH_ASKED,
        WJ_SCRATCH_LENT, // For the one kernel that is running.
        WJ_SCRATCH_RETURNED,
    } state;
    uint64_t descriptor; // Of the kernel that asked.
    uint32_t private_bytes;
    uint64_t asked_at;
} wj_scratch;

// A kernel that has not ended: see gpu/dispatch.h.
typedef struct wj_queued_dispatch {
    wj_dispatch dispatch;
    wj_backend *backend;
    wj_queue *queue;
    TAILQ_ENTRY(wj_queued_dispatch) link;
    wj_packet *slot;
    void (*complete)(const struct wj_queued_dispatch *ended);
    wj_span_record *span;
    uint64_t ran; // At the last poll.
    bool is_cancelled;
    max_align_t state[];
} wj_queued_dispatch;

struct wj_queue {
    wj_source source;
    wj_gpu *gpu;
    LIST_ENTRY(wj_queue) in_gpu;
    wj_arrival arrival;
    uint64_t last_head_start;
    wj_queue_kind kind;
    uint64_t ring_address;
    uint64_t ring_bytes;
    uint8_t *ring;
    _Atomic uint64_t *read_pointer; // AQL counts packets, PM4 dwords, and SDMA bytes.
    _Atomic uint64_t *write_pointer;
    // The first packet that has not started. A transfer advances it without the lock.
    _Atomic uint64_t next;
    bool paused;
    atomic_bool stopped; // For good: it failed, or is being destroyed.
    unsigned running;    // Kernels or transfers that have not ended.
    TAILQ_HEAD(wj_dispatch_list, wj_queued_dispatch) dispatches; // Oldest first.
    unsigned asynchronous; // Those of them that nothing will announce.

    // SDMA only: what the running transfer last read and wrote, in that order.
    wj_region transferred[2];

    // Only under a check: see gpu/streams.h.
    struct wj_stream *stream;
    struct wj_ordered_kernel *transfer;

    // See gpu/suspension.h.
    wj_queue_config config;
    uint64_t exceptions; // That the debugger has yet to clear.
    bool is_suspended, is_going;
    struct wj_saved_waves *saved;

    wj_pm4 pm4;
    uint64_t header_address; // For PM4, only a name for the queue.

    // AQL only.
    wj_queue_header *header; // NULL when the program keeps none.
    uint64_t waiting_since;  // When the next packet was first tried, or 0.
    wj_scratch scratch;
};

enum { WJ_LONGEST_FAILURE = 15 << 10 };

// Stops it for good, and cancels its kernels. Returns false if it had stopped already. Only an SDMA
// queue, which has none, may be stopped without the pool's lock.
bool wj_queue_stop(wj_queue *queue);

// Its waves must not vanish under a debugger, so the last only holds them while one is there.
void wj_queue_cancel_kernels(wj_queue *queue);

// Each failure stops the queue. Only the first is reported, and then raised to the runtime.
__attribute__((format(printf, 3, 4))) void wj_queue_fail(wj_queue *queue, uint32_t error,
                                                         const char *format, ...);
__attribute__((format(printf, 4, 5))) void
wj_queue_fail_access(wj_queue *queue, uint64_t address, bool read_only, const char *format, ...);

// Finds the region that holds `address`, or fails the queue, blaming `what`.
bool wj_queue_find(wj_queue *queue, uint64_t address, bool write, wj_memory_use use,
                   const char *what, wj_region *region);

// Likewise for an object that lies in one region. Returns its host address, or NULL.
void *wj_queue_access(wj_queue *queue, uint64_t address, uint64_t size, bool write,
                      const char *what);

// One of the comparisons that PM4 and SDMA wait for. An unknown one fails the queue.
bool wj_queue_compare(wj_queue *queue, unsigned function, uint32_t value, uint32_t reference);
