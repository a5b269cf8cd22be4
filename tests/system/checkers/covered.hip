// A comment says which arguments make its line run.
#include "cases.h"

__device__ __attribute__((noinline)) void called(int *out) {
    out[id() + 64] = 5; // runs with second
}

__global__ void branches(volatile int *out, bool second) {
    out[id()] = 1;     // runs always
    if (id() % 2)      // both ways
        out[id()] = 2; // runs always
    if (id() > 1000)   // one way
        out[id()] = 3; // runs never
    if (second)
        called(const_cast<int *>(out)); // runs with second
}

__global__ void never_launched(int *out) {
    out[id()] = 4; // runs never
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "nothing"))
        return 0;
    branches<<<1, 64>>>(zeros(128), argc > 1);
    HIP(hipDeviceSynchronize());
}
