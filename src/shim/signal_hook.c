// These stand in front of ROCr's functions and pass every call on. Under a check they also tell
// check/streams which signals are HIP's, who looks at them, and what copies wait for.
#include "shim/signal_hook.h"

#include "check/journal.h"
#include "check/race/guards.h"
#include "check/streams/signals.h"
#include "driver/process.h"
#include "driver/runtime_threads.h"
#include "object/rocm.h"
#include "util/futex.h"
#include "util/util.h"

#include <time.h>

#define EXPORTED __attribute__((visibility("default")))
#define REAL(function)                                                                             \
    ({                                                                                             \
        static wj_rocm_import import = {.name = #function};                                        \
        (__typeof__(&(function)))wj_rocm_require(&import);                                         \
    })

#define LONGEST_HOLD WJ_SECOND
enum { SUCCESS = 0, HOLD_NANOSECONDS = 20000 };

// Signals and agents are structures of one integer, and are passed as that integer is.
EXPORTED int hsa_signal_create(int64_t value, uint32_t count, const void *agents, uint64_t *signal);
EXPORTED int hsa_amd_signal_create(int64_t value, uint32_t count, const void *agents,
                                   uint64_t attributes, uint64_t *signal);
EXPORTED int hsa_signal_destroy(uint64_t signal);
EXPORTED int64_t hsa_signal_load_relaxed(uint64_t signal);
EXPORTED int64_t hsa_signal_load_scacquire(uint64_t signal);
EXPORTED int hsa_amd_signal_async_handler(uint64_t signal, uint32_t condition, int64_t value,
                                          void *handler, void *argument);
EXPORTED int hsa_amd_memory_async_copy(void *to, uint64_t to_agent, const void *from,
                                       uint64_t from_agent, size_t size, uint32_t count,
                                       const uint64_t *awaited, uint64_t completion);
EXPORTED int hsa_amd_memory_async_copy_on_engine(void *to, uint64_t to_agent, const void *from,
                                                 uint64_t from_agent, size_t size, uint32_t count,
                                                 const uint64_t *awaited, uint64_t completion,
                                                 uint32_t engine, bool forces);

// hsa_pitched_ptr_t.
typedef struct {
    uint64_t base, pitch, slice;
} pitched;

EXPORTED int hsa_amd_memory_async_copy_rect(const pitched *to, const uint32_t to_offset[3],
                                            const pitched *from, const uint32_t from_offset[3],
                                            const uint32_t extent[3], uint64_t agent,
                                            uint32_t direction, uint32_t count,
                                            const uint64_t *awaited, uint64_t completion);

static int note_creation(int status, const uint64_t *signal, const void *caller) {
    if (status == SUCCESS && wj_run_watches(WJ_ANY_CHECK) && wj_hip_has_code_at(caller))
        wj_signal_follow(*signal);
    return status;
}

int hsa_signal_create(int64_t value, uint32_t count, const void *agents, uint64_t *signal) {
    return note_creation(REAL(hsa_signal_create)(value, count, agents, signal), signal,
                         __builtin_return_address(0));
}

int hsa_amd_signal_create(int64_t value, uint32_t count, const void *agents, uint64_t attributes,
                          uint64_t *signal) {
    return note_creation(REAL(hsa_amd_signal_create)(value, count, agents, attributes, signal),
                         signal, __builtin_return_address(0));
}

int hsa_signal_destroy(uint64_t signal) {
    if (wj_run_watches(WJ_ANY_CHECK))
        wj_signal_forget(signal);
    return REAL(hsa_signal_destroy)(signal);
}

int64_t wj_signal_has_value(uint64_t signal, int64_t value) {
    if (wj_run_watches(WJ_ANY_CHECK) && !wj_is_runtime_thread()) {
        wj_signal_is_seen(signal, value <= 0);
        wj_guards_review();
    }
    return value;
}

int64_t hsa_signal_load_relaxed(uint64_t signal) {
    return wj_signal_has_value(signal, REAL(hsa_signal_load_relaxed)(signal));
}

int64_t hsa_signal_load_scacquire(uint64_t signal) {
    return wj_signal_has_value(signal, REAL(hsa_signal_load_scacquire)(signal));
}

int hsa_amd_signal_async_handler(uint64_t signal, uint32_t condition, int64_t value, void *handler,
                                 void *argument) {
    if (wj_run_watches(WJ_ANY_CHECK))
        wj_signal_has_handler(signal);
    return REAL(hsa_amd_signal_async_handler)(signal, condition, value, handler, argument);
}

void wj_hold_submitter(void) {
    if (!wj_has_guarded_allocations() || wj_is_runtime_thread())
        return;
    for (uint64_t start = wj_now(); !wj_gpu_is_quiet() && wj_now() - start < LONGEST_HOLD;)
        nanosleep(&(struct timespec){.tv_nsec = HOLD_NANOSECONDS}, NULL);
}

static void note_copy(uint64_t to, uint64_t size, const uint64_t *awaited, uint32_t count,
                      uint64_t completion) {
    if (wj_run_watches(WJ_ANY_CHECK))
        wj_note_copy(to, size, awaited, awaited ? count : 0, completion);
}

static int hold_after(int status) {
    wj_hold_submitter();
    return status;
}

int hsa_amd_memory_async_copy(void *to, uint64_t to_agent, const void *from, uint64_t from_agent,
                              size_t size, uint32_t count, const uint64_t *awaited,
                              uint64_t completion) {
    note_copy((uintptr_t)to, size, awaited, count, completion);
    return hold_after(REAL(hsa_amd_memory_async_copy)(to, to_agent, from, from_agent, size, count,
                                                      awaited, completion));
}

int hsa_amd_memory_async_copy_on_engine(void *to, uint64_t to_agent, const void *from,
                                        uint64_t from_agent, size_t size, uint32_t count,
                                        const uint64_t *awaited, uint64_t completion,
                                        uint32_t engine, bool forces) {
    note_copy((uintptr_t)to, size, awaited, count, completion);
    return hold_after(REAL(hsa_amd_memory_async_copy_on_engine)(
        to, to_agent, from, from_agent, size, count, awaited, completion, engine, forces));
}

int hsa_amd_memory_async_copy_rect(const pitched *to, const uint32_t to_offset[3],
                                   const pitched *from, const uint32_t from_offset[3],
                                   const uint32_t extent[3], uint64_t agent, uint32_t direction,
                                   uint32_t count, const uint64_t *awaited, uint64_t completion) {
    if (to && to_offset && extent)
        note_copy(to->base,
                  (to_offset[1] + (uint64_t)extent[1]) * to->pitch +
                      (to_offset[2] + (uint64_t)extent[2] - 1) * to->slice,
                  awaited, count, completion);
    return hold_after(REAL(hsa_amd_memory_async_copy_rect)(
        to, to_offset, from, from_offset, extent, agent, direction, count, awaited, completion));
}
