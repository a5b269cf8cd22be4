// Heat spreads over a plate, of which each PE has a strip of rows. At each step, one workgroup
// sends the strip's edges to the neighbours with a signal, and waits for theirs.
#include <rocshmem/rocshmem.hpp>

#include <cstdio>
#include <cstdlib>
#include <vector>

using namespace rocshmem;

constexpr int width = 512, rows = 48, steps = 20;
// A strip has a row of halo above and below. At the plate's edge, that row stays as it began.
constexpr int strip_size = (rows + 2) * width;

#define HIP(call)                                                                                  \
    if ((call) != hipSuccess)                                                                      \
    fprintf(stderr, "%s failed\n", #call), rocshmem_global_exit(1)

__host__ __device__ float relaxed(const float *cell) {
    return (cell[-width] + cell[width] + cell[-1] + cell[1]) / 4;
}

__global__ void relax(float *next, const float *strip) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, at = (blockIdx.y + 1) * width + x;
    if (x > 0 && x < width - 1)
        next[at] = relaxed(strip + at);
}

// A neighbour can be a step ahead, so each has a signal of its own. It then writes the other strip.
__global__ void exchange(float *strip, uint64_t *from_above, uint64_t *from_below, int step) {
    int me = rocshmem_my_pe();
    bool above = me > 0, below = me < rocshmem_n_pes() - 1;
    if (above)
        rocshmem_float_put_signal_wg(strip + (rows + 1) * width, strip + width, width, from_below,
                                     step, ROCSHMEM_SIGNAL_SET, me - 1);
    if (below)
        rocshmem_float_put_signal_wg(strip, strip + rows * width, width, from_above, step,
                                     ROCSHMEM_SIGNAL_SET, me + 1);
    if (threadIdx.x == 0 && above)
        rocshmem_signal_wait_until(from_above, ROCSHMEM_CMP_GE, step);
    if (threadIdx.x == 0 && below)
        rocshmem_signal_wait_until(from_below, ROCSHMEM_CMP_GE, step);
}

std::vector<float> relax_on_host(std::vector<float> plate) {
    auto next = plate;
    for (int step = 0; step < steps; step++, plate.swap(next))
        for (size_t at = width; at < plate.size() - width; at++)
            if (at % width > 0 && at % width < width - 1)
                next[at] = relaxed(&plate[at]);
    return plate;
}

int main() {
    const char *rank = getenv("LOCAL_RANK") ?: getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    int gpus = 0;
    HIP(hipGetDeviceCount(&gpus));
    HIP(hipSetDevice(rank ? atoi(rank) % gpus : 0));
    rocshmem_init();
    int me = rocshmem_my_pe(), pes = rocshmem_n_pes();

    std::vector<float> plate((pes * rows + 2) * width), result(strip_size);
    for (size_t at = 0; at < plate.size(); at++)
        plate[at] = at * at % 1009;
    auto signals = static_cast<uint64_t *>(rocshmem_calloc(2, sizeof(uint64_t)));
    float *strips[2];
    for (float *&strip : strips) {
        strip = static_cast<float *>(rocshmem_malloc(strip_size * sizeof(float)));
        rocshmem_float_put(strip, &plate[me * rows * width], strip_size, me);
    }
    rocshmem_barrier_all();

    for (int step = 1; step <= steps; step++) {
        relax<<<dim3(width / 256, rows), 256>>>(strips[step % 2], strips[1 - step % 2]);
        exchange<<<1, 256>>>(strips[step % 2], signals, signals + 1, step);
    }
    HIP(hipDeviceSynchronize());
    rocshmem_float_get(result.data(), strips[steps % 2], strip_size, me);
    rocshmem_finalize();

    plate = relax_on_host(plate);
    bool right = std::equal(result.begin(), result.end(), plate.begin() + me * rows * width);
    printf("PE %d of %d: the strip %s the host's\n", me, pes, right ? "matches" : "differs from");
    return !right;
}
