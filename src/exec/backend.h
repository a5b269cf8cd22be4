// The seam between a GPU's queues and whatever runs its kernels. A queue decodes a dispatch, admits
// it, and offers it to each of the GPU's back ends in turn:
//
//     prepare -> launch -> poll, poll, ... -> WJ_DISPATCH_ENDED
//        |          `-> cancel, at any time; the polls go on until it has ended
//        |-> not ready: it is offered again whenever the pool looks at the queue
//        `-> declined: the next back end is asked, and if there is none the queue fails
//
// The queue owns order, signals, events and fault reports. It learns how a dispatch stands only by
// polling. A back end that works in the pool's turns says when to poll, so the thread that ends a
// kernel also completes its packet. One that works elsewhere needs no thread of the pool's.
//
// Apart from `destroy`, every operation is called with the pool's lock held (util/pool.h), on a
// worker or on a waiting thread of the program. So none may wait for a kernel.
#pragma once

#include "exec/launch.h"
#include "target/target.h"
#include "util/address_map.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The emulated GPU whose kernels a back end runs.
typedef struct {
    wj_target target;
    uint32_t gpu; // Which it is, for reports.
    wj_address_map *memory;
    uint64_t lds_aperture; // Bases of the 4 GiB flat apertures.
    uint64_t scratch_aperture;
    uint32_t compute_units;
    uint32_t lds_bytes;       // The most that a workgroup may have.
    uint32_t shader_clock_hz; // s_memtime, which follows wj_now().
    uint32_t wall_clock_hz;   // s_memrealtime, likewise.
    // s_sendmsg INTERRUPT. Any thread may call it.
    void (*interrupt)(void *context, uint32_t payload);
    // Optional: writes "symbol+0xoffset" for the code at `pc`. It may search a symbol table.
    void (*name_code)(void *context, uint64_t pc, char *name, size_t size);
    // Kernels have run for that long on the host's memory. Call it without the pool's lock.
    void (*worked)(void *context, uint64_t nanoseconds);
    // Optional: whether nothing has ever touched these host bytes. Likewise without the lock.
    bool (*is_blank)(void *context, const uint8_t *host, uint64_t size);
    void *context;
} wj_backend_config;

typedef struct wj_backend wj_backend;

// One launch in a back end's hands. The queue allocates it, and frees it once it has ended.
typedef struct wj_dispatch {
    wj_launch launch;
    uint32_t most_resident; // Workgroups that the emulated GPU holds at once. They may meet.
    uint64_t start;         // By wj_now().
    // Has the queue poll at once. It needs the lock, and may cancel the dispatch or, if that has
    // ended, free it. No operation below may call it.
    void (*changed)(struct wj_dispatch *dispatch);
    uint64_t exceptions; // That waves have raised to a debugger. The queue takes them at a poll.
    wj_kernel_info info; // `prepare` fills it in.
    void *state;         // The back end's own: `state_bytes`, which start as zeros.
} wj_dispatch;

typedef enum {
    WJ_DISPATCH_STARTING, // Some workgroups have yet to start, so later packets must wait.
    WJ_DISPATCH_STARTED,
    WJ_DISPATCH_ENDED, // Its stores are visible, and the back end has let go of all that it held.
} wj_dispatch_phase;

typedef struct {
    wj_dispatch_phase phase;
    uint64_t ran; // Nanoseconds of work so far.
    bool waits;   // It was last seen waiting for another kernel, or for the host.
    // These two last once they are set. The queue answers them with `cancel`.
    bool timed_out;        // It has passed the run's time limit.
    const wj_fault *fault; // The first, or NULL. It lasts as long as `state`.
} wj_dispatch_status;

extern const char wj_not_ready[];

// Gets those of a workgroup's waves that have not ended.
struct wj_wave;
typedef void wj_waves_visitor(void *context, struct wj_wave *const *waves, unsigned count);

// A back end's record starts with this. Each GPU has its own.
struct wj_backend {
    size_t state_bytes;
    // Its dispatches advance without the pool, and never call `changed`. They are polled whenever
    // the pool looks at their queue, which wj_pool_nudge brings about soon.
    bool is_asynchronous;

    // Returns NULL, wj_not_ready, or a static string that says why it declines. It then holds
    // nothing.
    const char *(*prepare)(wj_backend *backend, wj_dispatch *dispatch);
    // Follows each `prepare` that accepts. What goes wrong from here on is a fault.
    void (*launch)(wj_dispatch *dispatch);
    // It may be called at any time until the dispatch is freed, and any number of times.
    wj_dispatch_status (*poll)(wj_dispatch *dispatch);
    // Asks for an early end, and does not wait for it. It comes once at most.
    void (*cancel)(wj_dispatch *dispatch);

    // These two are for debuggers, and optional. The first keeps a launched dispatch's waves from
    // running, or lets them again, and says whether they all stand still.
    bool (*hold)(wj_dispatch *dispatch, bool holds);
    // While they do. It first brings them in line with `wj_debugging.steps`, and visits them if so.
    void (*visit)(wj_dispatch *dispatch, wj_waves_visitor *visitor, void *context);

    // For admission, which comes before `prepare`. Only a GPU's last back end needs it. Returns
    // NULL, or a static string if the descriptor cannot be read.
    const char *(*measure)(wj_backend *backend, const wj_launch *launch, wj_kernel_needs *needs);
    // Code in GPU memory may have changed. Later launches must not run stale translations.
    void (*invalidate_code)(wj_backend *backend);
    // Once all its dispatches have ended.
    void (*destroy)(wj_backend *backend);
};

// The configuration lasts only for the call.
typedef wj_backend *wj_backend_factory(const wj_backend_config *config);
