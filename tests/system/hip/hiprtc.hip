// Kernels compiled at run time. Each replaces the last, often at the same address.
#include "check.h"

#include <hip/hiprtc.h>

std::vector<char> compile(unsigned factor) {
    char source[200], target[300];
    snprintf(source, sizeof source,
             "extern \"C\" __global__ void fill(unsigned *out) {"
             "    out[threadIdx.x] = threadIdx.x * %uu + 1;"
             "}",
             factor);
    snprintf(target, sizeof target, "--gpu-architecture=%s", properties().gcnArchName);
    const char *options[] = {target};
    hiprtcProgram program;
    size_t size;
    REQUIRE(!hiprtcCreateProgram(&program, source, "fill.hip", 0, nullptr, nullptr));
    REQUIRE(!hiprtcCompileProgram(program, 1, options));
    REQUIRE(!hiprtcGetCodeSize(program, &size));
    std::vector<char> code(size);
    REQUIRE(!hiprtcGetCode(program, code.data()));
    REQUIRE(!hiprtcDestroyProgram(&program));
    return code;
}

int main() {
    Buffer<unsigned> out(100);
    for (unsigned factor : {1001, 2003}) {
        auto code = compile(factor);
        hipModule_t module;
        hipFunction_t fill;
        HIP(hipModuleLoadData(&module, code.data()));
        HIP(hipModuleGetFunction(&fill, module, "fill"));
        void *arguments[] = {&out.data};
        HIP(hipModuleLaunchKernel(fill, 1, 1, 1, 100, 1, 1, 0, nullptr, arguments, nullptr));
        expect("filled", out.read(), tabulate(100, [&](unsigned i) { return i * factor + 1; }));
        HIP(hipModuleUnload(module));
    }
    return finish();
}
