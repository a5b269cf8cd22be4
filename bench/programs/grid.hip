// Runs a kernel on a grid and on ten times that grid, with the same buffers.
#include "measure.h"

constexpr unsigned block = 256, slots = 4096, small_grid = 10 * slots;

__global__ void plain(unsigned *sums) {
    if (threadIdx.x == blockIdx.x % block)
        atomicAdd(&sums[blockIdx.x % slots], block);
}

__global__ void barriers(unsigned *sums) {
    __shared__ unsigned partial[block];
    partial[threadIdx.x] = 1;
    for (unsigned stride = block / 2; stride; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride)
            partial[threadIdx.x] += partial[threadIdx.x + stride];
    }
    if (threadIdx.x == 0)
        atomicAdd(&sums[blockIdx.x % slots], partial[0]);
}

__global__ void scratch(unsigned *sums) {
    volatile unsigned spilled[64];
    spilled[threadIdx.x % 64] = block;
    if (threadIdx.x == 0)
        atomicAdd(&sums[blockIdx.x % slots], spilled[0]);
}

void reset_peak_memory() {
    FILE *file = fopen("/proc/self/clear_refs", "w");
    REQUIRE(file && fputs("5", file) >= 0 && !fclose(file));
}

double peak_bytes() {
    FILE *status = fopen("/proc/self/status", "r");
    REQUIRE(status);
    long kilobytes = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        sscanf(line, "VmHWM: %ld", &kilobytes);
    fclose(status);
    REQUIRE(kilobytes > 0);
    return kilobytes * 1024.0;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    auto kernel = !strcmp(argv[1], "plain")      ? plain
                  : !strcmp(argv[1], "barriers") ? barriers
                  : !strcmp(argv[1], "scratch")  ? scratch
                                                 : nullptr;
    REQUIRE(kernel);
    unsigned *sums;
    HIP(hipHostMalloc(&sums, slots * sizeof *sums));
    auto run = [&](unsigned blocks) {
        std::fill_n(sums, slots, 0);
        kernel<<<blocks, block>>>(sums);
        HIP(hipDeviceSynchronize());
        REQUIRE(std::count(sums, sums + slots, blocks / slots * block) == slots);
    };
    best_seconds([&] { run(small_grid); }); // Until it is compiled.
    // The two take turns, with the same work between clock readings, so that drift favours neither.
    const unsigned scales[] = {1, 10};
    double best[] = {1e9, 1e9}, bytes[] = {0, 0};
    for (unsigned turn = 0; turn < 16; turn++) {
        unsigned which = turn % 2, scale = scales[which];
        reset_peak_memory();
        double start = seconds();
        for (unsigned i = 0; i < 10 / scale; i++)
            run(scale * small_grid);
        best[which] = std::min(best[which], (seconds() - start) * scale / 10);
        if (turn < 2)
            bytes[which] = peak_bytes();
    }
    printf("{\"seconds1\": %g, \"seconds10\": %g, \"bytes1\": %.0f, \"bytes10\": %.0f}\n", best[0],
           best[1], bytes[0], bytes[1]);
}
