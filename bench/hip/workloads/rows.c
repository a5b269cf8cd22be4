#include "../../opencl/workloads/native.h"
#include "../shapes.h"

enum { ROWS = 4096 * SCALE, WIDTH = 2048, COUNT = ROWS * WIDTH };

// Scores this far apart give each row some results that are large beside the tolerance.
static void softmax_prepare(void) {
    launch("softmax", line(ROWS * GROUP, GROUP), "bbi", output(COUNT, F32, 1e-7),
           random_floats(COUNT, -8, 8), WIDTH);
}

static void softmax_native(void *out, void *const *in) {
    PARALLEL
    for (int row = 0; row < ROWS; row++) {
        const float *x = (float *)in[0] + row * WIDTH;
        float *to = (float *)out + row * WIDTH, top = x[0], sum = 0;
#pragma omp simd reduction(max : top) simdlen(4 * LANES)
        for (int i = 0; i < WIDTH; i++)
            top = fmaxf(top, x[i]);
#pragma omp simd reduction(+ : sum)
        for (int i = 0; i < WIDTH; i++)
            sum += to[i] = expf(x[i] - top);
        for (int i = 0; i < WIDTH; i++)
            to[i] *= 1 / sum;
    }
}

static void softmax_reference(double *all, void *const *in) {
#pragma omp parallel for
    for (int start = 0; start < COUNT; start += WIDTH) {
        const float *x = (float *)in[0] + start;
        double *want = all + start;
        double sum = 0;
        for (int i = 0; i < WIDTH; i++)
            sum += want[i] = exp((double)x[i]);
        for (int i = 0; i < WIDTH; i++)
            want[i] /= sum;
    }
}

static void rms_prepare(void) {
    float *x = random_floats(COUNT, -1, 3), *gains = random_floats(WIDTH, 0.5f, 2);
    launch("rms_norm", line(ROWS * GROUP, GROUP), "bbbi", output(COUNT, F32, 1e-5), x, gains,
           WIDTH);
}

static void layer_prepare(void) {
    float *x = random_floats(COUNT, -1, 3), *gains = random_floats(WIDTH, 0.5f, 2);
    launch("layer_norm", line(ROWS * GROUP, GROUP), "bbbbi", output(COUNT, F32, 1e-5), x, gains,
           random_floats(WIDTH, -1, 1), WIDTH);
}

// The mean of x - centre or of its square, in enough chains to hide the latency of addition.
static inline float moment(const float *x, float centre, bool squared) {
    enum { CHAINS = 4 };
    floats sums[CHAINS] = {0};
    for (int i = 0; i < WIDTH / LANES; i += CHAINS)
        for (int chain = 0; chain < CHAINS; chain++) {
            floats d = ((const floats *)x)[i + chain] - centre;
            if (squared)
                d *= d;
            sums[chain] += d;
        }
    floats all = sums[0] + sums[1] + sums[2] + sums[3];
    float sum = 0;
    for (int i = 0; i < LANES; i++)
        sum += all[i];
    return sum / WIDTH;
}

// An RMS norm has no biases, and takes the mean to be 0.
static inline void normalise(float *to, const float *x, const float *gains, const float *biases) {
    float mean = biases ? moment(x, 0, false) : 0, scale = 1 / sqrtf(moment(x, mean, true) + 1e-5f);
    for (int i = 0; i < WIDTH; i++)
        to[i] = (x[i] - mean) * scale * gains[i] + (biases ? biases[i] : 0);
}

static void rms_native(void *out, void *const *in) {
    PARALLEL
    for (int i = 0; i < COUNT; i += WIDTH)
        normalise((float *)out + i, (float *)in[0] + i, in[1], NULL);
}

static void layer_native(void *out, void *const *in) {
    PARALLEL
    for (int i = 0; i < COUNT; i += WIDTH)
        normalise((float *)out + i, (float *)in[0] + i, in[1], in[2]);
}

static void norm_reference(double *all, const float *in, const float *gains, const float *biases) {
#pragma omp parallel for
    for (int start = 0; start < COUNT; start += WIDTH) {
        const float *x = in + start;
        double *want = all + start, mean = 0, square = 0;
        for (int i = 0; i < WIDTH; i++) {
            mean += biases ? (double)x[i] / WIDTH : 0;
            square += (double)x[i] * x[i] / WIDTH;
        }
        double deviation = sqrt(square - mean * mean + 1e-5);
        for (int i = 0; i < WIDTH; i++)
            want[i] = (x[i] - mean) / deviation * gains[i] + (biases ? biases[i] : 0);
    }
}

static void rms_reference(double *want, void *const *in) {
    norm_reference(want, in[0], in[1], NULL);
}

static void layer_reference(double *want, void *const *in) {
    norm_reference(want, in[0], in[1], in[2]);
}

const workload row_workloads[] = {
    {"softmax", softmax_prepare, softmax_native, softmax_reference},
    {"rms_norm", rms_prepare, rms_native, rms_reference},
    {"layer_norm", layer_prepare, layer_native, layer_reference},
    {0},
};
