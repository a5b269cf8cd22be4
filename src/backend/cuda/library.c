#include "backend/cuda/library.h"

#include "util/log.h"
#include "util/util.h"

#include <dlfcn.h>

wj_cuda_library wj_cuda;

// The driver must bind to libc, and not to the shim. It unmaps memory with locks of its own held,
// and the shim would then wait for a thread that may be waiting for those. Sanitizers refuse this.
#ifdef WJ_SANITIZE
enum { BINDING = 0 };
#else
enum { BINDING = RTLD_DEEPBIND };
#endif

char *wj_cuda_load(void) {
    static const struct {
        const char *symbol;
        void **place;
    } functions[] = {
#define X(name, suffix, parameters) {#name suffix, (void **)&wj_cuda.name},
        WJ_CUDA_FUNCTIONS(X)
#undef X
    };
    void *library = dlopen("libcuda.so.1", RTLD_NOW | BINDING);
    if (!library)
        return wj_format("NVIDIA's driver is not installed (%s)", dlerror());
    for (size_t i = 0; i < WJ_COUNT(functions); i++) {
        *functions[i].place = dlsym(library, functions[i].symbol);
        if (!*functions[i].place)
            return wj_format("NVIDIA's driver is too old to have %s", functions[i].symbol);
    }
    return NULL;
}

const char *wj_cuda_error(int error) {
    const char *text = NULL;
    wj_cuda.cuGetErrorString(error, &text);
    return text ? text : "an unknown error";
}

void wj_cuda_require(int error, const char *call) {
    if (error)
        wj_give_up("the NVIDIA card has failed in %s: %s", call, wj_cuda_error(error));
}
