// Arithmetic-bound kernels, each one straight loop under a full EXEC mask.
#include "measure.h"

#include <cmath>
#include <vector>

#define STEP __host__ __device__ inline void

STEP polynomial_step(float &x, float &y) {
    float sum = 0.01f;
#pragma unroll
    for (int i = 1; i <= 24; i++)
        sum = fmaf(sum, x, 0.3f / i);
    y += sum;
    x = 0.999f * x;
}

STEP doubles_step(double &x, double &y) {
#pragma unroll
    for (int i = 0; i < 8; i++) {
        x = fma(y, -0.001, x);
        y = (y + x * 0.001) * 0.99999;
    }
}

STEP hash_step(unsigned &x, unsigned &y) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
        x = (x ^ x >> 15) * 0x2c1b3c6d + y;
        y = __builtin_rotateleft32(y, 7) ^ (x & 0x0ff00ff0);
    }
}

STEP selects_step(int &x, int &y) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
        x = x > y ? x - y + i : x + 977;
        y = std::min(y + (x & 0xff), 99999) ^ (x >> 3);
    }
}

STEP gravity_step(float &x, float &y) {
#pragma unroll
    for (int body = 1; body <= 4; body++) {
        float dx = 10.0f * body - x, dy = -7.0f * body - y, squared = dx * dx + dy * dy + 1;
#ifdef __HIP_DEVICE_COMPILE__
        float inverse = __builtin_amdgcn_rsqf(squared);
#else
        float inverse = 1 / sqrtf(squared);
#endif
        float pull = inverse * inverse * inverse * 0.1f;
        x += dx * pull;
        y += dy * pull;
    }
}

constexpr unsigned block = 256, blocks = 256, threads = block * blocks, iterations = 200;

template <class T, void step(T &, T &)> __host__ __device__ T iterate(unsigned id, unsigned count) {
    T x = std::is_integral_v<T> ? T(id) : T(id) / threads, y = 1;
#pragma unroll 1
    for (unsigned i = 0; i < count; i++)
        step(x, y);
    return x + y;
}

template <class T, void step(T &, T &)> void measure(void (*kernel)(T *, unsigned)) {
    T *out;
    HIP(hipMalloc(&out, threads * sizeof(T)));
    double waiter_seconds = 0;
    double best = best_seconds([&] {
        double start = seconds(CLOCK_THREAD_CPUTIME_ID);
        kernel<<<blocks, block>>>(out, iterations);
        HIP(hipDeviceSynchronize());
        waiter_seconds = seconds(CLOCK_THREAD_CPUTIME_ID) - start;
    });

    std::vector<T> got(threads);
    HIP(hipMemcpy(got.data(), out, threads * sizeof(T), hipMemcpyDeviceToHost));
    // The GPU fuses multiplications with additions, and approximates the square root.
    double tolerance = std::is_integral_v<T> ? 0 : 1e-4;
    for (unsigned id = 0; id < threads; id += 61) {
        double want = iterate<T, step>(id, iterations);
        REQUIRE(fabs(got[id] - want) <= tolerance * (1 + fabs(want)));
    }
    printf("{\"seconds\": %g, \"waiter_seconds\": %g, \"wave_iterations\": %u}\n", best,
           waiter_seconds, threads / 64 * iterations);
}

#define KERNELS(X)                                                                                 \
    X(polynomial, float) X(doubles, double) X(hash, unsigned) X(selects, int) X(gravity, float)

#define DEFINE(name, T)                                                                            \
    extern "C" __global__ void name(T *out, unsigned count) {                                      \
        unsigned id = blockIdx.x * block + threadIdx.x;                                            \
        out[id] = iterate<T, name##_step>(id, count);                                              \
    }
KERNELS(DEFINE)

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
#define MEASURE(name, T)                                                                           \
    if (!strcmp(argv[1], #name)) {                                                                 \
        measure<T, name##_step>(name);                                                             \
        return 0;                                                                                  \
    }
    KERNELS(MEASURE)
    require(false, "finding the kernel");
}
