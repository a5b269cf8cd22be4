// Replaces a module again and again, as a JIT does, beside a kernel that stays.
#include "../system/hip/check.h"

#include <fstream>
#include <string>

constexpr unsigned mark = 0x51c3e700;

extern "C" __global__ void replaced(unsigned *out) {
    *out = mark;
}

__global__ void stays(unsigned *out) {
    *out += 0x1000000;
}

int main(int, char **argv) {
    std::ifstream file(argv[1], std::ios::binary);
    std::string image{std::istreambuf_iterator<char>(file), {}};
    size_t low_byte = image.find(std::string("\0\xe7\xc3\x51", 4));
    unsigned *out = nullptr;
    HIP(hipHostMalloc(&out, sizeof *out));
    for (unsigned round = 1; round <= 6; round++) {
        hipModule_t module;
        hipFunction_t function;
        void *arguments[] = {&out};
        image.at(low_byte) = char(round);
        HIP(hipModuleLoadData(&module, image.data()));
        HIP(hipModuleGetFunction(&function, module, "replaced"));
        HIP(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
        HIP(hipDeviceSynchronize());
        HIP(hipModuleUnload(module));
        stays<<<1, 1>>>(out);
        HIP(hipDeviceSynchronize());
        REQUIRE(*out == mark + round + 0x1000000);
    }
    puts("right");
}
