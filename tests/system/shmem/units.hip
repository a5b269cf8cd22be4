// Kernels in three places reach one library: this file built as the main unit, as a second unit
// (with OTHER_UNIT), and as a module, whose path is the argument.
#include "check.h"

#ifdef OTHER_UNIT
extern "C" __global__ void send_from_other(int *cell, int value) {
    rocshmem_int_p(cell, value, (rocshmem_my_pe() + 1) % rocshmem_n_pes());
}

void launch_other(int *cell, int value) {
    send_from_other<<<1, 1>>>(cell, value);
}
#else
void launch_other(int *cell, int value);

__global__ void send_from_main(int *cell) {
    rocshmem_int_p(cell, 10 + rocshmem_my_pe(), (rocshmem_my_pe() + 1) % rocshmem_n_pes());
}

int main(int, char **argv) {
    start();
    int *cells = static_cast<int *>(rocshmem_calloc(3, sizeof(int))), *last = cells + 2;
    int value = 30 + me;
    void *arguments[] = {&last, &value};
    hipModule_t module;
    hipFunction_t function;
    send_from_main<<<1, 1>>>(cells);
    launch_other(cells + 1, 20 + me);
    HIP(hipModuleLoad(&module, argv[1]));
    HIP(hipModuleGetFunction(&function, module, "send_from_other"));
    CHECK(rocshmem_hipmodule_init(module) == ROCSHMEM_SUCCESS);
    HIP(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    rocshmem_barrier_all_on_stream(nullptr);
    FOR(i, 3) CHECK(word_at(cells + i, 4) == 10u * (i + 1) + previous);
    return finish();
}
#endif
