// Launches that are short of what its argument names, and measures what others cost.
#include "../hip/check.h"

#include <fstream>
#include <string>

__global__ void use_registers(int *out) {
    asm volatile("v_mov_b32 v199, 0" ::: "v199");
    *out = 1;
}

template <int count> __global__ void use_scratch(int *out, int last) {
    volatile int values[count];
    for (int i = 0; i <= last; i++)
        values[i] = i + 1;
    *out = values[last];
}

__global__ void touch(char *bytes, size_t stride) {
    bytes[global_id() * stride] = 1;
}

static long shared_kib(const char *field) {
    std::ifstream status("/proc/self/smaps_rollup");
    long kib = -1;
    for (std::string word; status >> word;)
        if (word == field)
            status >> kib;
    return kib;
}

static void expect_value(const int *device, int wanted) {
    int value = 0;
    HIP(hipDeviceSynchronize());
    HIP(hipMemcpy(&value, device, sizeof value, hipMemcpyDeviceToHost));
    REQUIRE(value == wanted);
}

int main(int, char **argv) {
    std::string what = argv[1];
    int *out = nullptr;
    HIP(hipMalloc(&out, sizeof *out));
    use_registers<<<1, 256>>>(out);
    expect_value(out, 1);
    if (what == "registers") {
        use_registers<<<1, 1024>>>(out);
        expect_value(out, 1);
    } else if (what == "sparse") {
        char *bytes = nullptr;
        HIP(hipMalloc(&bytes, size_t(2) << 30));
        long before = shared_kib("Pss_Shmem:");
        for (int round = 0; round < 50; round++)
            touch<<<4, 256>>>(bytes, 2 << 20);
        HIP(hipDeviceSynchronize());
        REQUIRE(before >= 0 && shared_kib("Pss_Shmem:") - before < 16 << 10);
    } else {
        use_scratch<4000><<<8, 1024>>>(out, 4);
        expect_value(out, 5);
        void *taken;
        for (size_t size = size_t(1) << 34; size >= 2 << 20;)
            size /= hipMalloc(&taken, size) == hipSuccess ? 1 : 2;
        if (what == "much-scratch")
            use_scratch<4000><<<512, 1024>>>(out, 2);
        else
            for (int i = 0; i < 3; i++)
                use_scratch<64><<<8, 1024>>>(out, i);
        expect_value(out, 3);
    }
    return finish();
}
