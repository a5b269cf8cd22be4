// What a debugger is tried on. A comment names a line.
#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdio>
#include <cstring>
#include <sys/prctl.h>
#include <unistd.h>

enum { ITEMS = 128, GROUPS = 2, COUNT = ITEMS * GROUPS };
int *results, *flags;

__global__ void reverse(int *out, int factor) {
    __shared__ int tile[ITEMS];
    int own = threadIdx.x * factor + blockIdx.x;
    tile[threadIdx.x] = own;
    __syncthreads();
    int other = tile[ITEMS - 1 - threadIdx.x];
    int sum = other + 1000;                      // next
    out[blockIdx.x * ITEMS + threadIdx.x] = sum; // store
}

__global__ void stray(int *out) {
    out[threadIdx.x - (1L << 44)] = 1; // fault
}

__global__ void insist(int limit) {
    assert(threadIdx.x < limit);
}

__global__ void spin(volatile int *flags) {
    flags[1] = 1;
    while (!flags[0]) { // spin
    }
}

__global__ void inspect(int *out) {
    __shared__ int tile[ITEMS];
    volatile int mark = 0x5eed0000 + threadIdx.x;
    tile[threadIdx.x] = 500 + threadIdx.x;
    __syncthreads();
    __builtin_debugtrap();
    asm volatile("s_nop 0\ns_nop 0\ns_nop 0\ns_nop 0"); // For displaced steps.
    if (threadIdx.x == 3)
        out[0] = tile[3], out[1] = mark;
}

extern "C" __attribute__((noinline)) void allocated() {
    asm volatile("");
}

int main(int argc, char **argv) {
    const char *what = argc > 1 ? argv[1] : "";
    if (hipHostMalloc(&results, COUNT * sizeof *results) != hipSuccess ||
        hipHostMalloc(&flags, 4 * sizeof *flags) != hipSuccess)
        return 2;
    memset(flags, 0, 4 * sizeof *flags);
    memset(results, 0, COUNT * sizeof *results);
    allocated();
    if (!strcmp(what, "fault"))
        stray<<<1, ITEMS>>>(results);
    if (!strcmp(what, "assert"))
        insist<<<1, 8>>>(5);
    if (!strcmp(what, "spin")) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        spin<<<1, ITEMS>>>(flags);
        inspect<<<1, ITEMS>>>(flags + 2);
        reverse<<<GROUPS, ITEMS>>>(results, 3);
        while (!((volatile int *)flags)[1])
            usleep(1000);
        usleep(300000); // By then it is compiled.
        printf("spinning %p %p\n", flags, results);
        fflush(stdout);
    } else {
        reverse<<<GROUPS, ITEMS>>>(results, 3);
    }
    if (hipDeviceSynchronize() != hipSuccess)
        return 3;
    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += results[i] != (ITEMS - 1 - i % ITEMS) * 3 + i / ITEMS + 1000;
    printf("%d wrong; item 3 saw %d and %#x\n", wrong, flags[2], flags[3]);
}
