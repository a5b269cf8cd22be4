// The native loops call glibc's vector maths library.
#include "native.h"

enum { OPTIONS = 1000000, SAMPLES = 2048, ACTIVATIONS = 3000000 };
static const float rate = 0.02f, volatility = 0.3f;

static void options_prepare(void) {
    float *prices = random_floats(OPTIONS, 5, 30), *strikes = random_floats(OPTIONS, 1, 100);
    launch("black_scholes", line(OPTIONS, 256), "bbbbffi", output(OPTIONS, F32, 5e-5), prices,
           strikes, random_floats(OPTIONS, 0.25f, 10), rate, volatility, OPTIONS);
}

static inline float normal_cdf(float d) {
    float k = 1 / (1 + 0.2316419f * fabsf(d));
    float series =
        0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f)));
    float tail = 0.39894228f * expf(-0.5f * d * d) * k * series;
    return d > 0 ? 1 - tail : tail;
}

static void options_native(void *out, void *const *in) {
    const float *prices = in[0], *strikes = in[1], *years = in[2];
    PARALLEL_SIMD
    for (int i = 0; i < OPTIONS; i++) {
        float price = prices[i], strike = strikes[i], t = years[i], spread = volatility * sqrtf(t);
        float d = (logf(price / strike) + (rate + 0.5f * volatility * volatility) * t) / spread;
        // The library takes a slow path for results that underflow.
        d = fmaxf(fminf(d, 9), -9);
        ((float *)out)[i] =
            price * normal_cdf(d) - strike * expf(-rate * t) * normal_cdf(d - spread);
    }
}

static void options_reference(double *want, void *const *in) {
    const float *prices = in[0], *strikes = in[1], *years = in[2];
    for (int i = 0; i < OPTIONS; i++) {
        double t = years[i], spread = volatility * sqrt(t), present = strikes[i] * exp(-rate * t);
        double d = log(prices[i] / present) / spread + spread / 2;
        want[i] = (prices[i] * erfc(-d / M_SQRT2) - present * erfc((spread - d) / M_SQRT2)) / 2;
    }
}

static void dft_prepare(void) {
    launch("dft", line(SAMPLES, 64), "bbi", output(2 * SAMPLES, F32, 2e-4),
           random_floats(SAMPLES, -1, 1), SAMPLES);
}

static void dft_native(void *out, void *const *in) {
    const float *samples = in[0], turn = -2 * M_PI / SAMPLES;
    PARALLEL
    for (int k = 0; k < SAMPLES; k++) {
        float real = 0, imaginary = 0;
        // In one loop the two become sincosf, which the compiler cannot vectorise.
        for (int t = 0; t < SAMPLES; t++)
            real += samples[t] * cosf(turn * (k * t & (SAMPLES - 1)));
        for (int t = 0; t < SAMPLES; t++)
            imaginary += samples[t] * sinf(turn * (k * t & (SAMPLES - 1)));
        ((float *)out)[2 * k] = real;
        ((float *)out)[2 * k + 1] = imaginary;
    }
}

// Stockham's FFT of radix 2, which is too short to share among threads.
static void dft_best(void *out, void *const *in) {
    enum { HALF = SAMPLES / 2 };
    float cosines[HALF], sines[HALF], points[2][2][SAMPLES] = {0};
    for (int i = 0; i < HALF; i++)
        cosines[i] = cosf((float)-M_PI / HALF * i);
    for (int i = 0; i < HALF; i++)
        sines[i] = sinf((float)-M_PI / HALF * i);
    memcpy(points[0][0], in[0], sizeof points[0][0]);
    int side = 0;
    for (int span = 1; span < SAMPLES; span *= 2, side ^= 1) {
        const float *x = points[side][0], *y = points[side][1];
        float *new_x = points[!side][0], *new_y = points[!side][1];
        for (int i = 0, step = HALF / span; i < HALF; i++) {
            int k = i & (span - 1), to = 2 * i - k;
            float c = cosines[k * step], s = sines[k * step];
            float dx = x[i + HALF] * c - y[i + HALF] * s, dy = x[i + HALF] * s + y[i + HALF] * c;
            new_x[to] = x[i] + dx, new_x[to + span] = x[i] - dx;
            new_y[to] = y[i] + dy, new_y[to + span] = y[i] - dy;
        }
    }
    for (int i = 0; i < 2 * SAMPLES; i++)
        ((float *)out)[i] = points[side][i % 2][i / 2];
}

static void dft_reference(double *want, void *const *in) {
    const float *samples = in[0];
    for (int k = 0; k < SAMPLES; k++) {
        double c = cos(2 * M_PI * k / SAMPLES), s = -sin(2 * M_PI * k / SAMPLES), x = 0, y = 0;
        for (int t = SAMPLES - 1; t >= 0; t--) {
            double turned = x * c - y * s;
            y = x * s + y * c;
            x = turned + samples[t];
        }
        want[2 * k] = x, want[2 * k + 1] = y;
    }
}

static void gelu_prepare(void) {
    launch("gelu", line(ACTIVATIONS, 256), "bbi", output(ACTIVATIONS, F32, 2e-6),
           random_floats(ACTIVATIONS, -4, 4), ACTIVATIONS);
}

static void gelu_native(void *out, void *const *in) {
    const float *x = in[0];
    PARALLEL_SIMD
    for (int i = 0; i < ACTIVATIONS; i++)
        ((float *)out)[i] =
            0.5f * x[i] * (1 + tanhf(0.79788456f * (x[i] + 0.044715f * x[i] * x[i] * x[i])));
}

static void gelu_reference(double *want, void *const *in) {
    for (int i = 0; i < ACTIVATIONS; i++) {
        double x = ((float *)in[0])[i];
        want[i] = x / (1 + exp(-sqrt(8 / M_PI) * (x + 0.044715 * x * x * x)));
    }
}

const workload transcendental_workloads[] = {
    {"black_scholes", options_prepare, options_native, options_reference},
    {"dft", dft_prepare, dft_native, dft_reference, dft_best},
    {"gelu", gelu_prepare, gelu_native, gelu_reference},
    {0},
};
