// These stand in front of HIP's functions and pass every call on. Under a check they say which
// calls wait and which only submit, and which memory is the host's or comes from a pool.
#include "shim/hip_hook.h"

#include "check/journal.h"
#include "check/race/guards.h"
#include "check/streams/signals.h"
#include "driver/process.h"
#include "object/rocm.h"
#include "shim/pool_hook.h"
#include "util/util.h"

#include <string.h>

enum { SUCCESS = 0 };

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
#define TAKES_8 TAKES_5, word f, word g, word h
#define TAKES_11 TAKES_8, word i, word j, word k
#define TAKES_LAUNCH word a, dim3 b, dim3 c, word d, word e, word f
#define GIVES_0
#define GIVES_1 a
#define GIVES_2 a, b
#define GIVES_3 a, b, c
#define GIVES_4 a, b, c, d
#define GIVES_5 a, b, c, d, e
#define GIVES_8 GIVES_5, f, g, h
#define GIVES_11 GIVES_8, i, j, k
#define GIVES_LAUNCH GIVES_5, f

#define NOTHING (void)0

// X(name, arguments, kind of call, what comes before it, and after it has succeeded)
#define HOOKS(X)                                                                                   \
    X(hipLaunchKernel, LAUNCH, SUBMITS, NOTHING, NOTHING)                                          \
    X(hipModuleLaunchKernel, 11, SUBMITS, NOTHING, NOTHING)                                        \
    X(hipMemcpyAsync, 5, SUBMITS, NOTHING, NOTHING)                                                \
    X(hipMemcpyHtoDAsync, 4, SUBMITS, NOTHING, NOTHING)                                            \
    X(hipMemcpyDtoHAsync, 4, SUBMITS, NOTHING, NOTHING)                                            \
    X(hipMemcpyDtoDAsync, 4, SUBMITS, NOTHING, NOTHING)                                            \
    X(hipMemcpy2DAsync, 8, SUBMITS, NOTHING, NOTHING)                                              \
    X(hipMemsetAsync, 4, SUBMITS, NOTHING, NOTHING)                                                \
    X(hipMemsetD32Async, 4, SUBMITS, NOTHING, NOTHING)                                             \
    X(hipEventRecord, 2, RECORDS, NOTHING, NOTHING)                                                \
    X(hipEventRecordWithFlags, 3, RECORDS, NOTHING, NOTHING)                                       \
    X(hipFreeAsync, 2, RECORDS, wj_pool_frees(a, b), NOTHING)                                      \
    X(hipMallocAsync, 3, SUBMITS, NOTHING, wj_pool_allocated(a, b, 0, c))                          \
    X(hipMallocFromPoolAsync, 4, SUBMITS, NOTHING, wj_pool_allocated(a, b, c, d))                  \
    X(hipStreamSynchronize, 1, WAITS, NOTHING, NOTHING)                                            \
    X(hipStreamQuery, 1, WAITS, NOTHING, NOTHING)                                                  \
    X(hipEventSynchronize, 1, WAITS, NOTHING, NOTHING)                                             \
    X(hipEventQuery, 1, WAITS, NOTHING, NOTHING)                                                   \
    X(hipDeviceSynchronize, 0, WAITS_FOR_ALL, NOTHING, NOTHING)                                    \
    X(hipCtxSynchronize, 0, WAITS_FOR_ALL, NOTHING, NOTHING)                                       \
    X(hipDeviceReset, 0, WAITS_FOR_ALL, NOTHING, NOTHING)                                          \
    X(hipStreamDestroy, 1, WAITS_FOR_ALL, NOTHING, NOTHING)                                        \
    X(hipFreeArray, 1, WAITS_FOR_ALL, NOTHING, NOTHING)                                            \
    X(hipArrayDestroy, 1, WAITS_FOR_ALL, NOTHING, NOTHING)                                         \
    X(hipHostUnregister, 1, WAITS_FOR_ALL, NOTHING, NOTHING)                                       \
    X(hipFree, 1, WAITS_FOR_ALL, wj_unguard_allocation(a), wj_pool_gets_back(a))                   \
    X(hipHostFree, 1, WAITS_FOR_ALL, wj_unguard_allocation(a), NOTHING)                            \
    X(hipFreeHost, 1, WAITS_FOR_ALL, wj_unguard_allocation(a), NOTHING)                            \
    X(hipHostMalloc, 3, SUBMITS, NOTHING, guard(a, b))                                             \
    X(hipHostAlloc, 3, SUBMITS, NOTHING, guard(a, b))                                              \
    X(hipMallocHost, 2, SUBMITS, NOTHING, guard(a, b))                                             \
    X(hipMemAllocHost, 2, SUBMITS, NOTHING, guard(a, b))                                           \
    X(hipMallocManaged, 3, SUBMITS, NOTHING, guard(a, b))
// clang-format on

static void guard(word result, word size) {
    if (wj_run_watches(WJ_CHECK_RACE))
        wj_guard_allocation(*(const word *)wj_user_pointer(result), size);
}

static int end_call(int status) {
    wj_call_end();
    wj_guards_review();
    return status;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define X(function, arguments, kind, before, after)                                                \
    __attribute__((visibility("default"))) int function(TAKES_##arguments);                        \
    int function(TAKES_##arguments) {                                                              \
        static wj_rocm_import import = {.name = #function};                                        \
        int (*real)(TAKES_##arguments) = wj_rocm_require(&import);                                 \
        if (!wj_run_watches(WJ_ANY_CHECK))                                                         \
            return real(GIVES_##arguments);                                                        \
        wj_call_begin(WJ_CALL_##kind);                                                             \
        before;                                                                                    \
        int status = real(GIVES_##arguments);                                                      \
        if (status == SUCCESS)                                                                     \
            after;                                                                                 \
        return end_call(status);                                                                   \
    }
HOOKS(X)
#undef X
// NOLINTEND(bugprone-macro-parentheses)

void *wj_hip_hook(const char *name) {
    static const struct {
        const char *name;
        void *hook;
    } hooks[] = {
#define X(function, ...) {#function, (void *)(function)},
        HOOKS(X)
#undef X
    };
    for (size_t i = 0; i < WJ_COUNT(hooks); i++)
        if (strcmp(hooks[i].name, name) == 0)
            return hooks[i].hook;
    return NULL;
}
