#include "gpu.h"

#include "errors.h"
#include "job.h"

#include <pthread.h>
#include <string.h>

// kernels.hip, for each of the GPUs that the build chose.
extern const char wj_kernel_bundle[] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\n"
        ".balign 4096\n"
        "wj_kernel_bundle: .incbin \"kernels.bundle\"\n"
        ".popsection");

enum kernel { COPY, ATOMIC, WAIT, BARRIER, COLLECTIVE, KERNEL_COUNT };
static const char *const kernel_names[KERNEL_COUNT] = {
    [COPY] = "rocshmemx_copy_kernel",
    [ATOMIC] = "rocshmemx_atomic_kernel",
    [WAIT] = "rocshmemx_wait_kernel",
    [BARRIER] = "rocshmemx_barrier_kernel",
    [COLLECTIVE] = "rocshmemx_collective_kernel",
};

enum { WORKGROUP_SIZE = 256, WORKGROUP_BYTES = 128 << 10, MOST_WORKGROUPS = 256 };

rocshmemx_state_t wj_state;
hipStream_t wj_stream;

static int device;
static hipModule_t library;
static hipFunction_t kernels[KERNEL_COUNT];
static pthread_mutex_t result_lock = PTHREAD_MUTEX_INITIALIZER;
static struct pinned {
    rocshmemx_report_t report;
    rocshmemx_state_t state; // A graph that captured a copy of it reads it at each launch.
    uint64_t result;
} *pinned;

static bool check_hip(const char *call, const char *what, hipError_t error) {
    return error == hipSuccess || wj_fail(call, "%s failed: %s", what, hipGetErrorName(error));
}

#define WJ_HIP(call, function, ...) check_hip(call, #function, function(__VA_ARGS__))

static int select_device(int wanted) {
    int current = wanted;
    if (hipGetDevice(&current) == hipSuccess && current != wanted)
        (void)hipSetDevice(wanted);
    return current;
}

static void restore_device(const int *previous) {
    select_device(*previous);
}

// Each thread has its own current device, which need not be the PE's.
#define ON_DEVICE int previous __attribute__((cleanup(restore_device))) = select_device(device)

// Before ROCm 6, only GPUs with xGMI links have fine-grained memory.
static bool allocate_heap(const char *call) {
    void **heap = (void **)&wj_state.heap;
    size_t size = wj_state.heap_size;
    if (hipExtMallocWithFlags(heap, size, hipDeviceMallocFinegrained) == hipSuccess && *heap)
        return true;
    bool allocated = hipMalloc(heap, size) == hipSuccess;
    (void)hipGetLastError();
    return allocated || wj_fail(call, "the GPU has no room for a ROCSHMEM_HEAP_SIZE of %zu bytes",
                                size - WJ_HEAP_OVERHEAD);
}

bool wj_gpu_open(const char *call, hipIpcMemHandle_t *handle) {
    // Streams of one priority share queues. Ours must not sit behind a kernel that waits for it.
    int least, greatest;
    size_t granules = wj_state.heap_size / ROCSHMEMX_GRANULE;
    if (!WJ_HIP(call, hipGetDevice, &device) ||
        !WJ_HIP(call, hipDeviceGetStreamPriorityRange, &least, &greatest) ||
        !WJ_HIP(call, hipStreamCreateWithPriority, &wj_stream, hipStreamNonBlocking, greatest) ||
        !WJ_HIP(call, hipHostMalloc, (void **)&pinned, sizeof *pinned, hipHostMallocCoherent) ||
        !WJ_HIP(call, hipMalloc, (void **)&wj_state.allocated, granules) || !allocate_heap(call))
        return false;
    memset(pinned, 0, sizeof *pinned);
    wj_state.report = &pinned->report;
    wj_state.heaps[wj_state.my_pe] = wj_state.heap;
    return wj_gpu_fill(call, wj_state.allocated, 0, granules) &&
           wj_gpu_fill(call, wj_state.heap, 0, WJ_HEAP_OVERHEAD) &&
           (wj_state.n_pes == 1 || WJ_HIP(call, hipIpcGetMemHandle, handle, wj_state.heap));
}

bool wj_gpu_attach(const char *call, int pe, hipIpcMemHandle_t handle) {
    return WJ_HIP(call, hipIpcOpenMemHandle, (void **)&wj_state.heaps[pe], handle,
                  hipIpcMemLazyEnablePeerAccess);
}

bool wj_gpu_load_kernels(const char *call) {
    pinned->state = wj_state;
    hipError_t error = hipModuleLoadData(&library, wj_kernel_bundle);
    if (error != hipSuccess)
        return wj_fail(call, "the library's kernels are for " WJ_GPUS ", and did not load: %s",
                       hipGetErrorName(error));
    for (int i = 0; i < KERNEL_COUNT; i++)
        if (!WJ_HIP(call, hipModuleGetFunction, &kernels[i], library, kernel_names[i]))
            return false;
    return wj_gpu_publish_module(call, library, wj_stream) && wj_gpu_wait_for_stream(call);
}

void wj_gpu_detach(void) {
    ON_DEVICE;
    for (int pe = 0; pe < wj_state.n_pes; pe++) {
        if (pe != wj_state.my_pe && wj_state.heaps[pe])
            (void)hipIpcCloseMemHandle(wj_state.heaps[pe]);
        wj_state.heaps[pe] = NULL;
    }
}

void wj_gpu_close(void) {
    if (wj_stream) {
        ON_DEVICE;
        wj_gpu_detach();
        if (library)
            (void)hipModuleUnload(library);
        (void)hipFree(wj_state.heap);
        (void)hipFree(wj_state.allocated);
        (void)hipHostFree(pinned);
        (void)hipStreamDestroy(wj_stream);
    }
    library = NULL;
    pinned = NULL;
    wj_stream = NULL;
    wj_state = (rocshmemx_state_t){0};
}

bool wj_gpu_publish(const char *call, const void *symbol, const rocshmemx_state_t *state) {
    ON_DEVICE;
    return WJ_HIP(call, hipMemcpyToSymbolAsync, symbol, state, sizeof *state, 0,
                  hipMemcpyHostToDevice, wj_stream) &&
           wj_gpu_wait_for_stream(call);
}

bool wj_gpu_publish_module(const char *call, hipModule_t module, hipStream_t stream) {
    ON_DEVICE;
    hipDeviceptr_t address;
    size_t size;
    if (hipModuleGetGlobal(&address, &size, module, "rocshmemx_state") != hipSuccess ||
        size != sizeof wj_state) {
        (void)hipGetLastError();
        return wj_refuse(call, "the module was not built with this library's rocshmem.hpp");
    }
    return WJ_HIP(call, hipMemcpyAsync, address, &pinned->state, size, hipMemcpyDefault, stream);
}

bool wj_gpu_wait_for_device(const char *call) {
    ON_DEVICE;
    return check_hip(call, "hipDeviceSynchronize", hipDeviceSynchronize());
}

bool wj_gpu_wait_for_stream(const char *call) {
    return WJ_HIP(call, hipStreamSynchronize, wj_stream);
}

bool wj_gpu_fill(const char *call, void *start, int byte, size_t size) {
    ON_DEVICE;
    // HIP 5.2's memset runs away if its range ends before the first multiple of 8.
    char few[8];
    memset(few, byte, sizeof few);
    bool queued = size < sizeof few
                      ? WJ_HIP(call, hipMemcpyAsync, start, few, size, hipMemcpyDefault, wj_stream)
                      : WJ_HIP(call, hipMemsetAsync, start, byte, size, wj_stream);
    return queued && wj_gpu_wait_for_stream(call);
}

// With no workgroups, one thread runs.
static bool launch(const char *call, enum kernel kernel, unsigned workgroups, hipStream_t stream,
                   void **arguments) {
    ON_DEVICE;
    return WJ_HIP(call, hipModuleLaunchKernel, kernels[kernel], workgroups ? workgroups : 1, 1, 1,
                  workgroups ? WORKGROUP_SIZE : 1, 1, 1, 0, stream, arguments, NULL);
}

uint64_t wj_gpu_atomic(const char *call, int operation, void *at, int size, uint64_t operand,
                       uint64_t expected) {
    uint64_t *result = &pinned->result;
    void *arguments[] = {&operation, &at, &size, &operand, &expected, &result};
    pthread_mutex_lock(&result_lock);
    bool done = launch(call, ATOMIC, 0, wj_stream, arguments) && wj_gpu_wait_for_stream(call);
    uint64_t bits = done ? *result : 0;
    pthread_mutex_unlock(&result_lock);
    return bits;
}

static bool in_a_heap(const void *address) {
    for (int pe = 0; pe < wj_state.n_pes; pe++)
        if ((uintptr_t)address - (uintptr_t)wj_state.heaps[pe] < wj_state.heap_size)
            return true;
    return false;
}

bool wj_gpu_copy(const char *call, void *to, const void *from, size_t bytes, hipStream_t stream) {
    if (!bytes)
        return true;
    ON_DEVICE;
    // Only HIP knows what other memory is, and whether a kernel could reach it.
    if (!in_a_heap(to) || !in_a_heap(from))
        return WJ_HIP(call, hipMemcpyAsync, to, from, bytes, hipMemcpyDefault, stream);
    size_t share = WORKGROUP_BYTES;
    void *arguments[] = {&to, &from, &bytes, &share};
    return launch(call, COPY, (bytes + share - 1) / share, stream, arguments);
}

bool wj_gpu_signal(const char *call, int operation, void *at, uint64_t value, hipStream_t stream) {
    void *arguments[] = {&operation, &at, &(int){8}, &value, &(uint64_t){0}, &(void *){NULL}};
    return launch(call, ATOMIC, 0, stream, arguments);
}

bool wj_gpu_wait(const char *call, const uint64_t *word, int cmp, uint64_t value,
                 hipStream_t stream) {
    return launch(call, WAIT, 0, stream, (void *[]){&word, &cmp, &value});
}

bool wj_gpu_barrier(const char *call, rocshmemx_team_t team, hipStream_t stream) {
    return launch(call, BARRIER, 0, stream, (void *[]){&team});
}

bool wj_gpu_contribute(const char *call, rocshmemx_collective_t work, hipStream_t stream) {
    size_t workgroups = work.bytes / WORKGROUP_BYTES + 1;
    return launch(call, COLLECTIVE, workgroups < MOST_WORKGROUPS ? workgroups : MOST_WORKGROUPS,
                  stream, (void *[]){&work});
}

bool wj_gpu_follow_host(const char *call, hipStream_t stream) {
    ON_DEVICE;
    hipEvent_t event;
    if (!WJ_HIP(call, hipEventCreateWithFlags, &event, hipEventDisableTiming))
        return false;
    bool queued = WJ_HIP(call, hipEventRecord, event, wj_stream) &&
                  WJ_HIP(call, hipStreamWaitEvent, stream, event, 0);
    return WJ_HIP(call, hipEventDestroy, event) && queued;
}
