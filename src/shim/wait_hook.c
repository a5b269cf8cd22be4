// HIP waits for the GPU by spinning in hsa_signal_wait_*, which takes a core from the workers.
// These stand in front of ROCr's functions and sleep between calls of them. Every value that the
// program sees is ROCr's.
//
// The definitions have no symbol version, so they satisfy references to any.
#include "gpu/packet.h"
#include "gpu/wait.h"
#include "object/rocm.h"
#include "shim/signal_hook.h"

enum { WAIT_BLOCKED, WAIT_ACTIVE };
enum { INFO_TIMESTAMP_FREQUENCY = 3 };

// An hsa_signal_t is a structure of one integer, and is passed as that integer is.
typedef int64_t wait_function(uint64_t signal, uint32_t condition, int64_t reference,
                              uint64_t timeout, uint32_t hint);

__attribute__((visibility("default"))) wait_function hsa_signal_wait_scacquire;
__attribute__((visibility("default"))) wait_function hsa_signal_wait_relaxed;

typedef struct {
    wait_function *real;
    uint64_t signal;
    uint32_t condition;
    int64_t reference;
    int64_t value;
} watch;

static uint64_t to_nanoseconds(uint64_t ticks) {
    static wj_rocm_import get_info = {.name = "hsa_system_get_info"};
    if (ticks == UINT64_MAX)
        return ticks;
    int (*query)(uint32_t, void *) = wj_rocm_require(&get_info);
    uint64_t hz = 0;
    if (query(INFO_TIMESTAMP_FREQUENCY, &hz) != 0 || hz == 0)
        return ticks;
    unsigned __int128 nanoseconds = (unsigned __int128)ticks * 1000000000 / hz;
    return nanoseconds > UINT64_MAX ? UINT64_MAX : (uint64_t)nanoseconds;
}

static bool is_over(void *context) {
    watch *self = context;
    self->value = self->real(self->signal, self->condition, self->reference, 0, WAIT_ACTIVE);
    return wj_signal_condition_holds(self->condition, self->value, self->reference);
}

static int64_t wait_asleep(wj_rocm_import *function, uint64_t signal, uint32_t condition,
                           int64_t reference, uint64_t timeout, uint32_t hint) {
    watch watched = {wj_rocm_require(function), signal, condition, reference, 0};
    if (condition > WJ_SIGNAL_GTE || timeout == 0)
        return wj_signal_has_value(signal,
                                   watched.real(signal, condition, reference, timeout, hint));
    // A thread that blocks with a time limit, as the hostcall listener does in a loop, is only
    // standing by.
    wj_wait_for_signal(&(wj_wait){.signal = signal,
                                  .timeout = to_nanoseconds(timeout),
                                  .urgent = hint != WAIT_BLOCKED || timeout == UINT64_MAX,
                                  .is_over = is_over,
                                  .context = &watched});
    return wj_signal_has_value(signal, watched.value);
}

int64_t hsa_signal_wait_scacquire(uint64_t signal, uint32_t condition, int64_t reference,
                                  uint64_t timeout, uint32_t hint) {
    static wj_rocm_import real = {.name = "hsa_signal_wait_scacquire"};
    return wait_asleep(&real, signal, condition, reference, timeout, hint);
}

int64_t hsa_signal_wait_relaxed(uint64_t signal, uint32_t condition, int64_t reference,
                                uint64_t timeout, uint32_t hint) {
    static wj_rocm_import real = {.name = "hsa_signal_wait_relaxed"};
    return wait_asleep(&real, signal, condition, reference, timeout, hint);
}
