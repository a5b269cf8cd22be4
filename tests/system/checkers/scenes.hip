// One short scene for each argument, for the tests of the command's reports.
#include "cases.h"

#include <string>
#include <thread>

__device__ inline void put(int *where) {
    *where = 1; // store
}

__global__ void overrun(int *data) {
    put(data + id() + 1); // call
}

__global__ void other_overrun(int *data) {
    data[id() + 2] = 2; // other
}

__global__ void asserts(const int *data) {
    if (!*data)
        __builtin_trap(); // trap
}

__global__ void hangs(int *flag) {
    if (threadIdx.x < warpSize)
        while (!__hip_atomic_load(flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM)) { // poll
        }
    __syncthreads(); // barrier
    flag[1] = 1;
}

__global__ void hangs_on_lds(int *out) {
    __shared__ volatile int flags[2];
    flags[1] = 0;
    __syncthreads();
    while (!flags[hidden(1)]) { // lds poll
    }
    *out = 1;
}

__global__ void takes_tickets(unsigned *next, unsigned *order) {
    if (threadIdx.x % warpSize == 0)
        order[atomicAdd(next, 1)] = id();
}

// With no barrier, this works only if no wave gets far ahead.
__global__ void reverses(volatile unsigned *items) {
    unsigned opposite = items[blockDim.x - 1 - threadIdx.x];
    asm volatile("s_nop 0\ns_nop 0\ns_nop 0\ns_nop 0");
    items[threadIdx.x] = opposite + 1;
}

__global__ void measured(const float *in, float *out) {
    __shared__ float tile[2048];
    tile[32 * threadIdx.x] = in[16 * id()]; // strided
    __syncthreads();
    if (threadIdx.x % 4 == 0)
        asm volatile("v_nop\nv_nop\nv_nop"); // quarter
    out[id()] = tile[hidden(0)];             // adjacent
}

template <class T> __global__ void oddly_placed(T *data);

void hang(bool released_by_input) {
    int *flag;
    HIP(hipHostMalloc(&flag, 2 * sizeof(int)));
    *flag = 0;
    hangs<<<3, 128>>>(flag);
    printf("%p\n", static_cast<void *>(flag));
    fflush(stdout);
    if (released_by_input && getchar() == EOF)
        __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}

void print_order() {
    std::vector<unsigned> order(1 + 16 * 256 / 32);
    unsigned *tickets = zeros<unsigned>(order.size());
    takes_tickets<<<16, 256>>>(tickets, tickets + 1);
    HIP(hipMemcpy(order.data(), tickets, order.size() * sizeof(int), hipMemcpyDeviceToHost));
    for (unsigned i = 0; i < order[0]; i++)
        printf("%u ", order[1 + i]);
}

void print_reversed() {
    std::vector<unsigned> items(256);
    unsigned *on_gpu = zeros<unsigned>(items.size());
    reverses<<<1, 256>>>(on_gpu);
    HIP(hipMemcpy(items.data(), on_gpu, items.size() * sizeof(int), hipMemcpyDeviceToHost));
    for (unsigned item : items)
        printf("%u ", item);
}

void measure_on_every_gpu() {
    int gpus;
    HIP(hipGetDeviceCount(&gpus));
    for (int gpu = 0; gpu < gpus; gpu++) {
        HIP(hipSetDevice(gpu));
        float *in = zeros<float>(1 << 18), *out = unwritten<float>(256);
        for (int i = 0; i < 3; i++)
            measured<<<4, 64>>>(in, out);
        HIP(hipDeviceSynchronize());
    }
}

__device__ uint64_t now() {
#if defined(__GFX11__) || defined(__GFX12__)
    return wall_clock64();
#else
    return __builtin_amdgcn_s_memrealtime(); // HIP 5.2 has no name for it.
#endif
}

// The clock brings two workgroups to each word at one moment, and orders nothing.
__global__ void contend(int *words, unsigned count, bool differ) {
    uint64_t start = (now() | 0x3fffff) + 1;
#pragma unroll 1
    for (unsigned i = 0; i < count; i++) {
        while (now() < start + 400 * i) {
        }
        if (blockIdx.x)
            words[hidden(i)] = 1; // one contender
        else
            reinterpret_cast<char *>(words + i)[0] = char(1 + differ); // its rival
    }
}

void leak() {
    int *kept;
    for (int i = 0; i < 3; i++)
        HIP(hipMalloc(&kept, 1000)); // leak
    HIP(hipFree(zeros(10)));
    unsigned *both = zeros<unsigned>(2);
    takes_tickets<<<1, 1>>>(both, both + 1);
    HIP(hipFree(both));
}

// Frees reach the driver once the checks hold back all that they may.
void churn() {
    std::thread threads[4];
    for (int gpu = 0; gpu < 4; gpu++)
        threads[gpu] = std::thread([gpu] {
            HIP(hipSetDevice(gpu));
            for (int i = 0; i < 1000; i++)
                HIP(hipFree(unwritten<char>(4 << 20)));
        });
    for (auto &thread : threads)
        thread.join();
}

void play(const std::string &scene) {
    if (scene == "overrun")
        for (int i = 0; i < 5; i++)
            overrun<<<1, 32>>>(zeros(32));
    else if (scene == "other")
        other_overrun<<<1, 32>>>(zeros(32));
    else if (scene == "odd")
        oddly_placed<<<1, 32>>>(zeros(1));
    else if (scene == "wild")
        overrun<<<1, 32>>>(nullptr);
    else if (scene == "trap")
        asserts<<<1, 32>>>(zeros(1));
    else if (scene == "hang" || scene == "pause")
        hang(scene == "pause");
    else if (scene == "hang-lds")
        hangs_on_lds<<<1, 32>>>(zeros(1));
    else if (scene == "order")
        print_order();
    else if (scene == "reverse")
        print_reversed();
    else if (scene == "measure")
        measure_on_every_gpu();
    else if (scene == "agree" || scene == "differ")
        contend<<<2, 1>>>(zeros(1 << 15), 1 << 15, scene == "differ");
    else if (scene == "leak")
        leak();
    else if (scene == "churn")
        churn();
    else
        exit(atoi(scene.c_str()));
    HIP(hipDeviceSynchronize());
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        play(argv[i]);
}

#line 7 "/odd/<b>\033[31m\377\"&.hip"
template <class T> __global__ void oddly_placed(T *data) {
    data[1] = 1;
}
