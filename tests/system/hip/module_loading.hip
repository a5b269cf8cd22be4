// A code object loaded from a file, twice, and a grid that ends in a partial workgroup.
#include "check.h"

#include <hip/hip_ext.h>

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    for (unsigned factor : {7, 3}) {
        hipModule_t module;
        hipFunction_t scale;
        HIP(hipModuleLoad(&module, argv[1]));
        HIP(hipModuleGetFunction(&scale, module, "scale"));
        if (factor != 3) { // The second load must bring back the initial value.
            hipDeviceptr_t variable;
            size_t size;
            HIP(hipModuleGetGlobal(&variable, &size, module, "factor"));
            HIP(hipMemcpyHtoD(variable, &factor, size));
        }
        Buffer<unsigned> out(256);
        void *arguments[] = {&out.data};
        HIP(hipModuleLaunchKernel(scale, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
        HIP(hipExtModuleLaunchKernel(scale, 150, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
        expect("scaled", out.read(), tabulate(256, [&](unsigned i) {
                   return ((i < 64) + (i < 150)) * factor * (i % 64 + 1);
               }));
        HIP(hipModuleUnload(module));
    }
    return finish();
}
