// These stand in front of HIP's functions and pass every call on. Under a check they say which
// calls wait and which only submit, and which memory is the host's or comes from a pool.
#include "shim/hip_hook.h"

#include "check/allocations.h"
#include "check/journal.h"
#include "check/looks/watched.h"
#include "check/race/guards.h"
#include "check/race/race.h"
#include "check/streams/signals.h"
#include "driver/process.h"
#include "object/rocm.h"
#include "shim/hip_streams.h"
#include "shim/pool_hook.h"
#include "util/util.h"

#include <string.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 801 };

typedef struct {
    uint32_t x, y, z;
} dim3;

// Every argument that is not a dim3 travels in a register or a slot of 8 bytes.
typedef uint64_t word;

// clang-format off
#define TAKES_0 void
#define TAKES_1 word a
#define TAKES_2 TAKES_1, word b
#define TAKES_3 TAKES_2, word c
#define TAKES_4 TAKES_3, word d
#define TAKES_5 TAKES_4, word e
#define TAKES_7 TAKES_5, word f, word g
#define TAKES_8 TAKES_7, word h
#define TAKES_11 TAKES_8, word i, word j, word k
#define TAKES_LAUNCH word a, dim3 b, dim3 c, word d, word e, word f
#define GIVES_0
#define GIVES_1 a
#define GIVES_2 a, b
#define GIVES_3 a, b, c
#define GIVES_4 a, b, c, d
#define GIVES_5 a, b, c, d, e
#define GIVES_7 GIVES_5, f, g
#define GIVES_8 GIVES_7, h
#define GIVES_11 GIVES_8, i, j, k
#define GIVES_LAUNCH GIVES_5, f

#define NOTHING (void)0
#define IN(stream) wj_identify_stream(stream)
#define OF(event) wj_stream_of_event(event)
#define ALL ((wj_hip_stream){WJ_ANY_STREAM, 0})
#define RAISES_FLAG wj_mark_packets((wj_mark){WJ_MARK_FLAG, 0, 0})

// X(name, arguments, kind of call, its stream, what comes before it, and after it has succeeded)
#define HOOKS(X)                                                                                   \
    X(hipLaunchKernel, LAUNCH, SUBMITS, IN(f), NOTHING, NOTHING)                                   \
    X(hipModuleLaunchKernel, 11, SUBMITS, IN(i), NOTHING, NOTHING)                                 \
    X(hipMemcpyAsync, 5, SUBMITS, IN(e), NOTHING, note_copy(a, b, c, e))                           \
    X(hipMemcpyHtoDAsync, 4, SUBMITS, IN(d), NOTHING, note_copy(a, b, c, d))                       \
    X(hipMemcpyDtoHAsync, 4, SUBMITS, IN(d), NOTHING, note_copy(a, b, c, d))                       \
    X(hipMemcpyDtoDAsync, 4, SUBMITS, IN(d), NOTHING, NOTHING)                                     \
    X(hipMemcpy2DAsync, 8, SUBMITS, IN(h), NOTHING, NOTHING)                                       \
    X(hipMemsetAsync, 4, SUBMITS, IN(d), NOTHING, NOTHING)                                         \
    X(hipMemsetD32Async, 4, SUBMITS, IN(d), NOTHING, NOTHING)                                      \
    X(hipStreamWriteValue32, 4, SUBMITS, IN(a), RAISES_FLAG, NOTHING)                              \
    X(hipStreamWriteValue64, 4, SUBMITS, IN(a), RAISES_FLAG, NOTHING)                              \
    X(hipEventRecord, 2, RECORDS, IN(b), wj_event_is_recorded(a, stream), NOTHING)                 \
    X(hipEventRecordWithFlags, 3, RECORDS, IN(b), wj_event_is_recorded(a, stream), NOTHING)        \
    X(hipEventDestroy, 1, JOINS, OF(a), wj_event_is_recorded(a, ALL), NOTHING)                     \
    X(hipStreamWaitEvent, 3, JOINS, IN(a), NOTHING, follow_event(stream, b))                       \
    X(hipFreeAsync, 2, RECORDS, IN(b), wj_pool_frees(a, b), NOTHING)                               \
    X(hipMallocAsync, 3, SUBMITS, IN(c), NOTHING, note_block(a, b, 0, c))                          \
    X(hipMallocFromPoolAsync, 4, SUBMITS, IN(d), NOTHING, note_block(a, b, c, d))                  \
    X(hipMemcpy, 4, WAITS, IN(0), NOTHING, note_copy(a, b, c, 0))                                  \
    X(hipMemcpyWithStream, 5, WAITS, IN(e), NOTHING, note_copy(a, b, c, e))                        \
    X(hipMemcpyHtoD, 3, WAITS, IN(0), NOTHING, note_copy(a, b, c, 0))                              \
    X(hipMemcpyDtoH, 3, WAITS, IN(0), NOTHING, note_copy(a, b, c, 0))                              \
    X(hipMemcpy2D, 7, WAITS, IN(0), NOTHING, NOTHING)                                              \
    X(hipMemcpyToSymbol, 5, WAITS, IN(0), NOTHING, NOTHING)                                        \
    X(hipMemcpyFromSymbol, 5, WAITS, IN(0), NOTHING, NOTHING)                                      \
    X(hipStreamSynchronize, 1, WAITS, IN(a), NOTHING, NOTHING)                                     \
    X(hipStreamQuery, 1, WAITS, IN(a), NOTHING, NOTHING)                                           \
    X(hipEventSynchronize, 1, AWAITS_EVENT, OF(a), NOTHING, NOTHING)                               \
    X(hipEventQuery, 1, AWAITS_EVENT, OF(a), NOTHING, NOTHING)                                     \
    X(hipDeviceSynchronize, 0, WAITS, ALL, NOTHING, NOTHING)                                       \
    X(hipCtxSynchronize, 0, WAITS, ALL, NOTHING, NOTHING)                                          \
    X(hipDeviceReset, 0, WAITS, ALL, NOTHING, NOTHING)                                             \
    X(hipStreamDestroy, 1, WAITS, IN(a), NOTHING, NOTHING)                                         \
    X(hipFreeArray, 1, WAITS, ALL, NOTHING, NOTHING)                                               \
    X(hipArrayDestroy, 1, WAITS, ALL, NOTHING, NOTHING)                                            \
    X(hipHostRegister, 3, SUBMITS, ALL, NOTHING, guard_whole_pages(a, b))                          \
    X(hipHostUnregister, 1, WAITS, ALL, wj_unguard_allocation(page_after(a)), NOTHING)             \
    X(hipFree, 1, WAITS, ALL, wj_unguard_allocation(a), wj_pool_gets_back(a))                      \
    X(hipHostFree, 1, WAITS, ALL, wj_unguard_allocation(a), NOTHING)                               \
    X(hipFreeHost, 1, WAITS, ALL, wj_unguard_allocation(a), NOTHING)                               \
    X(hipHostMalloc, 3, SUBMITS, ALL, NOTHING, note_host(a, b))                                    \
    X(hipHostAlloc, 3, SUBMITS, ALL, NOTHING, note_host(a, b))                                     \
    X(hipMallocHost, 2, SUBMITS, ALL, NOTHING, note_host(a, b))                                    \
    X(hipMemAllocHost, 2, SUBMITS, ALL, NOTHING, note_host(a, b))                                  \
    X(hipMallocManaged, 3, SUBMITS, ALL, NOTHING, note_host(a, b))
// clang-format on

static void watch(word result, word size) {
    if (size)
        wj_watch_if_named(*(const word *)wj_user_pointer(result), size, true);
}

static void note_block(word result, word size, word pool, word stream) {
    watch(result, size);
    wj_pool_allocated(result, size, pool, stream);
}

static void note_host(word result, word size) {
    watch(result, size);
    if (wj_run_watches(WJ_CHECK_RACE))
        wj_guard_allocation(*(const word *)wj_user_pointer(result), size);
}

static word page_after(word address) {
    return wj_round_up(address, WJ_PAGE_BYTES);
}

// The program's other data may share the first and the last.
static void guard_whole_pages(word base, word size) {
    word end = (base + size) / WJ_PAGE_BYTES * WJ_PAGE_BYTES;
    if (wj_run_watches(WJ_CHECK_RACE) && end > page_after(base))
        wj_guard_allocation(page_after(base), end - page_after(base));
}

static void follow_event(wj_hip_stream stream, word event) {
    wj_past retired = wj_retired_for(wj_stream_of_event(event));
    wj_retire(stream, &retired);
}

static void sweep_device_memory(word address, word size, bool write) {
    const wj_process *process = wj_process_peek();
    wj_allocation near;
    if (!wj_allocation_near(address, &near) || !near.on_device)
        return;
    for (uint32_t i = 0; i < WJ_MAX_GPUS && process->gpus[i].memory; i++) {
        wj_address_map *memory = process->gpus[i].memory;
        const uint8_t *host = wj_address_map_translate(memory, address, size, false);
        if (!host)
            continue;
        wj_work work = {.past = wj_thread_past(), .stack = wj_host_stack_here()};
        wj_ordered_kernel *copy = wj_race_start_agent(&work, memory, "a copy");
        wj_race_sweep(copy, (uintptr_t)host, size, write, NULL);
        wj_order_end(copy);
        return;
    }
}

// ROCm 5.2 makes small copies on the calling thread, through the BAR.
static void note_copy(word to, word from, word size, word stream) {
    if (!size || !wj_run_watches(WJ_CHECK_RACE) || wj_call_has_given_work() ||
        wj_stream_defers(stream))
        return;
    sweep_device_memory(from, size, false);
    sweep_device_memory(to, size, true);
}

static int end_call(int status) {
    wj_watch_hip_call(false);
    wj_mark_packets((wj_mark){0});
    wj_call_end(status == SUCCESS);
    wj_guards_review();
    return status;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define X(function, arguments, kind, its_stream, before, after)                                    \
    __attribute__((visibility("default"))) int function(TAKES_##arguments);                        \
    int function(TAKES_##arguments) {                                                              \
        static wj_rocm_import import = {.name = #function};                                        \
        wj_hip_is_called_from(__builtin_return_address(0));                                        \
        int (*real)(TAKES_##arguments) = wj_rocm_find(&import);                                    \
        if (!real)                                                                                 \
            return NOT_SUPPORTED;                                                                  \
        if (!wj_run_watches(WJ_ANY_CHECK | WJ_WATCH_WRITES))                                       \
            return real(GIVES_##arguments);                                                        \
        const wj_hip_stream stream = its_stream;                                                   \
        wj_call_begin(WJ_CALL_##kind, stream);                                                     \
        wj_watch_hip_call(true);                                                                   \
        before;                                                                                    \
        int status = real(GIVES_##arguments);                                                      \
        if (status == SUCCESS)                                                                     \
            after;                                                                                 \
        return end_call(status);                                                                   \
    }
HOOKS(X)
#undef X
// NOLINTEND(bugprone-macro-parentheses)

// The checks learn of its memory from ROCr.
__attribute__((visibility("default"))) int hipMalloc(TAKES_2);
int hipMalloc(TAKES_2) {
    static wj_rocm_import import = {.name = "hipMalloc"};
    wj_hip_is_called_from(__builtin_return_address(0));
    int (*real)(TAKES_2) = wj_rocm_find(&import);
    if (!real)
        return NOT_SUPPORTED;
    if (!wj_run_watches(WJ_WATCH_WRITES))
        return real(GIVES_2);
    wj_watch_hip_call(true);
    int status = real(GIVES_2);
    wj_watch_hip_call(false);
    if (status == SUCCESS)
        watch(a, b);
    return status;
}

void *wj_hip_hook(const char *name) {
    static const struct {
        const char *name;
        void *hook;
    } hooks[] = {
#define X(function, ...) {#function, (void *)(function)},
        X(hipMalloc) HOOKS(X)
#undef X
    };
    for (size_t i = 0; i < WJ_COUNT(hooks); i++)
        if (strcmp(hooks[i].name, name) == 0)
            return hooks[i].hook;
    return NULL;
}
