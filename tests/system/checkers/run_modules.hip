// Takes pairs of a module and the name of a kernel in mutants.hip's form, and runs each.
#include "cases.h"

#include <numeric>

int main(int argc, char **argv) {
    std::vector<float> values(4096);
    std::iota(values.begin(), values.end(), 0);
    struct {
        float *in = unwritten<float>(4096), *out = zeros<float>(512);
        unsigned count = 3;
    } arguments;
    HIP(hipMemcpy(arguments.in, values.data(), 4096 * sizeof(float), hipMemcpyHostToDevice));
    void *pointers[] = {&arguments.in, &arguments.out, &arguments.count};
    hipModule_t module = nullptr;
    for (int i = 1; i + 1 < argc; i += 2) {
        hipFunction_t kernel;
        if (!module || strcmp(argv[i], argv[i - 2]) != 0)
            HIP(hipModuleLoad(&module, argv[i]));
        HIP(hipModuleGetFunction(&kernel, module, argv[i + 1]));
        HIP(hipModuleLaunchKernel(kernel, 2, 1, 1, 256, 1, 1, 0, nullptr, pointers, nullptr));
    }
    HIP(hipDeviceSynchronize());
    puts("finished");
}
