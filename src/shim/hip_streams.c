#include "shim/hip_streams.h"

#include "object/rocm.h"

#include <stdlib.h>

enum { SUCCESS = 0, LEGACY_STREAM = 1, PER_THREAD_STREAM = 2, NON_BLOCKING = 1 };

wj_hip_stream wj_identify_stream(uint64_t handle) {
    static wj_rocm_import import = {.name = "hipStreamGetFlags"};
    int (*ask)(uint64_t, unsigned *) = wj_rocm_require(&import);
    unsigned flags = 0;
    if (handle <= LEGACY_STREAM)
        return (wj_hip_stream){WJ_NULL_STREAM, 0};
    if (handle == PER_THREAD_STREAM || ask(handle, &flags) != SUCCESS)
        return (wj_hip_stream){WJ_ANY_STREAM, 0};
    return (wj_hip_stream){flags & NON_BLOCKING ? WJ_FREE_STREAM : WJ_BLOCKING_STREAM, handle};
}

bool wj_stream_defers(uint64_t handle) {
    static wj_rocm_import import = {.name = "hipStreamIsCapturing"};
    const char *is_direct = getenv("AMD_DIRECT_DISPATCH");
    if (is_direct && *is_direct == '0')
        return true;
    int (*ask)(uint64_t, int *) = handle ? wj_rocm_require(&import) : NULL;
    int status = 0;
    return ask && ask(handle, &status) == SUCCESS && status;
}
