// Kernels as the card runs them. Each is translated at its first launch, compiled by the driver on
// a thread of its own, and loaded when a context is idle. They last as long as the process, since
// unloading one waits for every kernel.
#pragma once

#include "backend/cuda/library.h"
#include "compiler/ptx/request.h"
#include "exec/kernel_code.h"
#include "protocol/blob.h"

#include <stdatomic.h>

typedef enum { WJ_COMPILING, WJ_LOADED, WJ_DECLINED } wj_module_state;

typedef struct wj_module {
    wj_key key; // Of its text, and of the card and driver.
    wj_ptx_needs needs;
    unsigned threads;
    _Atomic wj_module_state state;
    const char *problem;
    char *text;
    wj_blob image;
    unsigned context;
    wj_cuda_handle function;
    struct wj_module *next; // Of those that wait to be loaded.
} wj_module;

// Needs the pool's lock. `compiled` is called, on any thread, when a new one is ready to be loaded.
wj_module *wj_module_for(const wj_kernel_code *kernel, const wj_ptx_request *request,
                         void (*compiled)(wj_module *module));

// The context must be idle.
void wj_module_load(wj_module *module, unsigned context);

// How many workgroups the card holds at once.
uint32_t wj_module_capacity(const wj_module *module, uint32_t lds_bytes);

static inline uint32_t wj_shared_bytes(uint32_t lds_bytes) {
    return WJ_PTX_LDS + lds_bytes + WJ_PTX_LDS_ZEROS;
}

// Once, before the first module.
void wj_start_compiler(void);
void wj_await_compiles(void);
