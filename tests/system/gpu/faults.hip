// Commits the fault that its argument names. `none` runs the same kernels correctly.
#include <hip/hip_runtime.h>

#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

// Work-item 69 is lane 5 of wave 1.
__device__ bool is_culprit() {
    return blockIdx.x == 2 && blockIdx.y == 1 && threadIdx.x == 69;
}

template <typename T> __global__ void store_through(T *good, T *bad) {
    *(is_culprit() ? bad : good) = 1;
}

__global__ void load_through(int *good, int *bad) {
    good[1] = *(is_culprit() ? bad : good);
}

extern "C" __global__ void check_positive(int value) {
    if (is_culprit())
        assert(value > 0);
}

__global__ void give_up(bool really) {
    if (really && is_culprit())
        __builtin_trap();
}

__global__ void run_nonsense(bool really) {
    if (really && is_culprit())
        asm volatile(".long 0xffffffff\n.long 0xffffffff");
}

__global__ void call_through(void (*function)()) {
    if (function && is_culprit())
        function();
}

static volatile int *host_word;

static void report_host_word(int) {
    dprintf(STDOUT_FILENO, "host word %d\n", *host_word);
}

int main(int, char **argv) {
    std::string fault = argv[1];
    host_word = static_cast<int *>(calloc(1, 1 << 20));
    host_word += 4096;
    signal(SIGABRT, report_host_word);

    int *good = nullptr, *freed = nullptr;
    if (hipMalloc(&good, 4096) != hipSuccess || hipMalloc(&freed, 64 << 20) != hipSuccess)
        return 0;
    int *bad = fault == "host"       ? const_cast<int *>(host_word)
               : fault == "null"     ? nullptr
               : fault == "freed"    ? freed + (8 << 20)
               : fault == "aperture" ? reinterpret_cast<int *>(0x7777'0000'0000'1000)
               : fault == "none"     ? good
                                     : reinterpret_cast<int *>(0x12345670);
    dprintf(STDOUT_FILENO, "address 0x%lx\n", reinterpret_cast<unsigned long>(bad));

    dim3 grid(4, 3), block(128);
    store_through<<<grid, block>>>(good, good);
    (void)hipDeviceSynchronize();
    (void)hipFree(freed);
    check_positive<<<grid, block>>>(fault == "assert" ? -1 : 1);
    give_up<<<grid, block>>>(fault == "trap");
    run_nonsense<<<grid, block>>>(fault == "illegal");
    call_through<<<grid, block>>>(fault == "jump" ? reinterpret_cast<void (*)()>(bad) : nullptr);
    load_through<<<grid, block>>>(good, fault == "load" ? bad : good);
    store_through<<<grid, block>>>(good, bad);
    if (hipDeviceSynchronize() != hipSuccess)
        return 1;
    puts("survived");
}
