// How the driver describes a GPU and its queues, and what it is told in return.
#pragma once

#include "exec/backend.h"

// Signal and SDMA timestamps are wj_now(), scaled to the GPU's `wall_clock_hz`.
typedef struct wj_gpu wj_gpu;
typedef struct wj_queue wj_queue;

typedef struct {
    const char *kernel_name; // Mangled, or "" when the code object does not say.
    uint64_t queue;          // The address of its ring.
    uint32_t grid[3];        // In work-items.
    uint32_t workgroup[3];
    uint32_t vgprs;
    uint32_t sgprs;
    uint32_t lds_bytes;
    uint32_t private_bytes;
    uint64_t start; // wj_now().
    uint64_t end;   // 0 while it runs.
    bool abandoned; // It ended because its queue stopped. The name is then "".
} wj_dispatch_event;

// These run on the pool's threads. They may take locks that are never held across a call of a
// function in gpu/gpu.h.
typedef struct {
    // A signal or an SDMA trap names this event. Its mailbox has been written.
    void (*wake_event)(void *context, uint32_t event_id);
    // An interrupt that does not say which event it is for: wake those whose mailbox is written.
    void (*scan_mailboxes)(void *context);
    // The fault has been reported and its queue stopped. Signal the memory exception event.
    void (*memory_fault)(void *context, uint64_t address, bool read_only);
    // A queue has failed, and has no signal by which to tell the runtime.
    void (*hang)(void *context);
    // Optional: waves have raised these exceptions to a debugger.
    void (*exceptions)(void *context, uint64_t exceptions);
    // Optional: called as each kernel starts, and again before its completion is signalled.
    void (*dispatch)(void *context, const wj_dispatch_event *event);
    // Optional: how many bytes of VRAM no process has.
    uint64_t (*free_vram)(void *context);
    // Optional: kernels have run for a while, and may have touched memory for the first time.
    void (*worked)(void *context);
    // Optional: a transfer is about to write all of this host range.
    void (*will_write)(void *context, const uint8_t *host, uint64_t size);
    // Optional: whether nothing has ever touched this host range, which then reads as zeros.
    bool (*is_blank)(void *context, const uint8_t *host, uint64_t size);
    // Optional, for memory that has a keeper (util/address_map.h). The first two say false, and do
    // nothing, if it keeps none of the bytes. The last is told of each kernel that runs on the CPU.
    bool (*copy)(uint8_t *to, const uint8_t *from, uint64_t size);
    bool (*fill)(uint8_t *to, uint32_t pattern, uint64_t size);
    void (*count_cpu_kernel)(bool starts);
    void *context;
} wj_gpu_callbacks;

enum { WJ_MAX_BACKENDS = 2 };

typedef struct {
    wj_target target;
    uint32_t index;         // Which GPU this is, for messages.
    wj_address_map *memory; // It must outlive the GPU.
    uint64_t lds_aperture;  // Bases of the 4 GiB flat apertures.
    uint64_t scratch_aperture;
    uint32_t compute_units;
    uint32_t chiplets;
    uint32_t simds_per_unit;
    uint32_t waves_per_simd;
    uint32_t scratch_slots_per_unit;
    uint32_t lds_bytes; // In one compute unit.
    uint32_t shader_clock_hz;
    uint32_t wall_clock_hz;
    wj_gpu_callbacks callbacks;
    // At least one. A launch goes to the first that accepts it.
    wj_backend_factory *backends[WJ_MAX_BACKENDS];
} wj_gpu_config;

typedef enum { WJ_QUEUE_AQL, WJ_QUEUE_SDMA, WJ_QUEUE_PM4 } wj_queue_kind;

// GPU addresses, as CREATE_QUEUE gives them.
typedef struct {
    wj_queue_kind kind;
    uint64_t ring;
    uint64_t ring_bytes;
    uint64_t read_pointer;
    uint64_t write_pointer;
    uint64_t save_area;
    uint32_t save_area_bytes, control_stack_bytes; // For each chiplet.
    bool raises_exceptions; // Its failures go where the save area says, and not to its signal.
    uint32_t id, type;      // KFD's, for a debugger.
} wj_queue_config;
