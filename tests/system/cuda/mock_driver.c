// Stands in for libcuda.so.1 where there is no card. Its memory is the host's, apart from the
// emulator's, and it compiles nothing. So VRAM moves as it would, and every kernel runs on the CPU.
// MOCK_CUDA says what is wrong with it, if anything.
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, INVALID_PTX = 218 };
enum { MAJOR = 75, MINOR = 76, SHARED_BYTES = 97, HEADER_BYTES = 4096 };

static _Atomic size_t used;
static _Thread_local int entered;
static _Atomic int has_shut_down;

static int is(const char *flaw) {
    const char *chosen = getenv("MOCK_CUDA");
    return chosen && strcmp(chosen, flaw) == 0;
}

int cuDriverGetVersion(int *version) {
    *version = is("old driver") ? 10020 : 13000;
    return 0;
}

static void shut_down(void) {
    has_shut_down = 1;
}

int cuInit(void) {
    atexit(shut_down);
    return is("no card") ? NO_DEVICE : 0;
}

int cuGetErrorString(int error, const char **text) {
    *text = error == NO_DEVICE ? "no CUDA-capable device is detected" : NULL;
    return 0;
}

int cuDeviceGetName(char *name, int size) {
    return snprintf(name, size, "Mock Card") < 0;
}

int cuDeviceGetAttribute(int *value, int attribute) {
    *value = attribute == MAJOR          ? (is("old card") ? 6 : 9)
             : attribute == SHARED_BYTES ? 1 << 17
                                         : 1;
    return 0;
}

int cuCtxCreate_v2(void **context) {
    *context = (void *)&used;
    entered++;
    return 0;
}

int cuCtxPushCurrent_v2(void) {
    entered += !has_shut_down;
    return has_shut_down;
}

int cuCtxPopCurrent_v2(void) {
    return has_shut_down || --entered < 0;
}

// It does not start as zeros, as far as a test is likely to look.
int cuMemAllocAsync(uint8_t **address, size_t size) {
    if (is("small card") && used + size > 256 << 20)
        return OUT_OF_MEMORY;
    uint8_t *pages = mmap(NULL, size + HEADER_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return OUT_OF_MEMORY;
    memcpy(pages, &size, sizeof size);
    *address = memset(pages + HEADER_BYTES, 0xcd, size < 1 << 16 ? size : 1 << 16);
    used += size;
    return !entered;
}

int cuMemFreeAsync(uint8_t *address) {
    size_t size;
    memcpy(&size, address - HEADER_BYTES, sizeof size);
    used -= size;
    return munmap(address - HEADER_BYTES, size + HEADER_BYTES) || !entered;
}

int cuMemHostAlloc(void **host, size_t size) {
    *host = aligned_alloc(HEADER_BYTES, size + -size % HEADER_BYTES);
    return !entered;
}

int cuMemHostGetDevicePointer_v2(void **address, void *host) {
    *address = host;
    return !entered;
}

// Zeros that are there already are left alone, so that a large allocation takes no memory.
int cuMemsetD32Async(uint32_t *to, uint32_t value, size_t count) {
    if (!value && (uintptr_t)to % HEADER_BYTES == 0 && count % (HEADER_BYTES / 4) == 0)
        return madvise(to, 4 * count, MADV_DONTNEED) || !entered;
    for (size_t i = 0; i < count; i++)
        to[i] = value;
    return (uintptr_t)to % 4 || !entered;
}

int cuMemsetD8Async(void *to, uint8_t value, size_t count) {
    memset(to, value, count);
    return !entered;
}

#define COPY(name)                                                                                 \
    int name(uint8_t *to, const uint8_t *from, size_t size) {                                      \
        memcpy(to, from, size);                                                                    \
        return (to < from + size && from < to + size) || !entered;                                 \
    }
COPY(cuMemcpyHtoDAsync_v2)
COPY(cuMemcpyDtoHAsync_v2)
COPY(cuMemcpyDtoDAsync_v2)

#define GIVES(name, result)                                                                        \
    int name(void) {                                                                               \
        return result;                                                                             \
    }
GIVES(cuDeviceGet, 0)
GIVES(cuDeviceGetDefaultMemPool, 0)
GIVES(cuMemPoolSetAttribute, 0)
GIVES(cuStreamSynchronize, !entered)
GIVES(cuLinkCreate_v2, !entered)
GIVES(cuLinkAddData_v2, INVALID_PTX)
GIVES(cuLinkDestroy, 0)
GIVES(cuLinkComplete, INVALID_VALUE)
GIVES(cuCtxGetLimit, INVALID_VALUE)
GIVES(cuCtxSetLimit, INVALID_VALUE)
GIVES(cuStreamCreate, INVALID_VALUE)
GIVES(cuStreamQuery, INVALID_VALUE)
GIVES(cuMemHostRegister_v2, INVALID_VALUE)
GIVES(cuMemHostUnregister, INVALID_VALUE)
GIVES(cuModuleLoadData, INVALID_VALUE)
GIVES(cuModuleGetFunction, INVALID_VALUE)
GIVES(cuFuncGetAttribute, INVALID_VALUE)
GIVES(cuFuncSetAttribute, INVALID_VALUE)
GIVES(cuOccupancyMaxActiveBlocksPerMultiprocessor, INVALID_VALUE)
GIVES(cuLaunchKernel, INVALID_VALUE)
