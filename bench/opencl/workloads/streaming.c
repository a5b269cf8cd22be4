#include "native.h"

enum { COUNT = 8000000 };

static void saxpy_prepare(void) {
    float *x = random_floats(COUNT, -1, 1), *y = random_floats(COUNT, -1, 1);
    launch("saxpy", line(COUNT, 256), "bbbfi", output(COUNT, F32, 1e-6), x, y, 2.5, COUNT);
}

static void triad4_prepare(void) {
    float *x = random_floats(COUNT, -1, 1), *y = random_floats(COUNT, -1, 1);
    launch("triad4", line(1 << 18, 256), "bbbfi", output(COUNT, F32, 1e-6), x, y, 2.5, COUNT / 4);
}

static void saxpy_native(void *out, void *const *in) {
    const float *x = in[0], *y = in[1];
    PARALLEL_SIMD
    for (int i = 0; i < COUNT; i++)
        ((float *)out)[i] = 2.5f * x[i] + y[i];
}

static void saxpy_reference(double *want, void *const *in) {
    const float *x = in[0], *y = in[1];
    for (int i = 0; i < COUNT; i++)
        want[i] = 2.5 * x[i] + y[i];
}

static void grayscale_prepare(void) {
    launch("grayscale", line(COUNT, 256), "bbi", output(COUNT, U8, 0), random_bytes(4 * COUNT),
           COUNT);
}

static void grayscale_native(void *out, void *const *in) {
    const uint32_t *pixels = in[0];
    PARALLEL_SIMD
    for (int i = 0; i < COUNT; i++) {
        uint32_t p = pixels[i];
        ((uint8_t *)out)[i] = (77 * (p & 255) + 150 * (p >> 8 & 255) + 29 * (p >> 16 & 255)) >> 8;
    }
}

static void grayscale_reference(double *want, void *const *in) {
    const uint8_t(*pixels)[4] = in[0];
    for (int i = 0; i < COUNT; i++)
        want[i] = floor((77 * pixels[i][0] + 150 * pixels[i][1] + 29 * pixels[i][2]) / 256.0);
}

const workload streaming_workloads[] = {
    {"saxpy", saxpy_prepare, saxpy_native, saxpy_reference},
    {"triad4", triad4_prepare, saxpy_native, saxpy_reference},
    {"grayscale", grayscale_prepare, grayscale_native, grayscale_reference},
    {0},
};
