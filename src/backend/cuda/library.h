// The part of CUDA's driver API that wavejit uses, as NVIDIA's reference gives it. libcuda.so.1 is
// loaded only on request, and nothing of the toolkit is needed to build this.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef uint64_t wj_card_address;
typedef void *wj_cuda_handle; // A context, stream, module, function, pool or linker.

enum { WJ_CUDA_OUT_OF_MEMORY = 2, WJ_CUDA_NOT_READY = 600 };
enum { WJ_CUDA_PORTABLE_AND_MAPPED = 3 }; // Flags for pinned memory.

// Each thread has a stream of its own under this handle.
#define WJ_OWN_STREAM ((wj_cuda_handle)2)

// X(name, the suffix of its symbol, parameters). Each returns 0 or an error.
// clang-format off
#define WJ_CUDA_FUNCTIONS(X) \
    X(cuDriverGetVersion, "", (int *version)) \
    X(cuInit, "", (unsigned flags)) \
    X(cuGetErrorString, "", (int error, const char **text)) \
    X(cuDeviceGet, "", (int *device, int ordinal)) \
    X(cuDeviceGetName, "", (char *name, int size, int device)) \
    X(cuDeviceGetAttribute, "", (int *value, int attribute, int device)) \
    X(cuDeviceGetDefaultMemPool, "", (wj_cuda_handle *pool, int device)) \
    X(cuMemPoolSetAttribute, "", (wj_cuda_handle pool, int attribute, void *value)) \
    X(cuCtxCreate, "_v2", (wj_cuda_handle *context, unsigned flags, int device)) \
    X(cuCtxPushCurrent, "_v2", (wj_cuda_handle context)) \
    X(cuCtxPopCurrent, "_v2", (wj_cuda_handle *context)) \
    X(cuCtxGetLimit, "", (size_t *value, int limit)) \
    X(cuCtxSetLimit, "", (int limit, size_t value)) \
    X(cuStreamCreate, "", (wj_cuda_handle *stream, unsigned flags)) \
    X(cuStreamQuery, "", (wj_cuda_handle stream)) \
    X(cuStreamSynchronize, "", (wj_cuda_handle stream)) \
    X(cuMemAllocAsync, "", (wj_card_address *address, size_t size, wj_cuda_handle stream)) \
    X(cuMemFreeAsync, "", (wj_card_address address, wj_cuda_handle stream)) \
    X(cuMemHostAlloc, "", (void **host, size_t size, unsigned flags)) \
    X(cuMemHostRegister, "_v2", (void *host, size_t size, unsigned flags)) \
    X(cuMemHostUnregister, "", (void *host)) \
    X(cuMemHostGetDevicePointer, "_v2", (wj_card_address *address, void *host, unsigned flags)) \
    X(cuMemcpyHtoDAsync, "_v2", (wj_card_address to, const void *from, size_t size, wj_cuda_handle stream)) \
    X(cuMemcpyDtoHAsync, "_v2", (void *to, wj_card_address from, size_t size, wj_cuda_handle stream)) \
    X(cuMemcpyDtoDAsync, "_v2", (wj_card_address to, wj_card_address from, size_t size, wj_cuda_handle stream)) \
    X(cuMemsetD8Async, "", (wj_card_address to, unsigned char value, size_t count, wj_cuda_handle stream)) \
    X(cuMemsetD32Async, "", (wj_card_address to, unsigned value, size_t count, wj_cuda_handle stream)) \
    X(cuLinkCreate, "_v2", (unsigned count, int *options, void **values, wj_cuda_handle *linker)) \
    X(cuLinkAddData, "_v2", (wj_cuda_handle linker, int kind, void *data, size_t size, const char *name, unsigned count, int *options, void **values)) \
    X(cuLinkComplete, "", (wj_cuda_handle linker, void **image, size_t *size)) \
    X(cuLinkDestroy, "", (wj_cuda_handle linker)) \
    X(cuModuleLoadData, "", (wj_cuda_handle *module, const void *image)) \
    X(cuModuleGetFunction, "", (wj_cuda_handle *function, wj_cuda_handle module, const char *name)) \
    X(cuFuncGetAttribute, "", (int *value, int attribute, wj_cuda_handle function)) \
    X(cuFuncSetAttribute, "", (wj_cuda_handle function, int attribute, int value)) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "", (int *blocks, wj_cuda_handle function, int threads, size_t shared_bytes)) \
    X(cuLaunchKernel, "", (wj_cuda_handle function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned one, unsigned also_one, unsigned shared_bytes, wj_cuda_handle stream, void **parameters, void **more))
// clang-format on

typedef struct {
#define X(name, suffix, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    WJ_CUDA_FUNCTIONS(X)
#undef X
} wj_cuda_library;

extern wj_cuda_library wj_cuda;

// Returns NULL, or what is wrong, which the caller frees.
char *wj_cuda_load(void);

const char *wj_cuda_error(int error);

// Ends the program if a call fails that nothing could be done without.
void wj_cuda_require(int error, const char *call);
#define WJ_CUDA(name, ...) wj_cuda_require(wj_cuda.name(__VA_ARGS__), #name)
