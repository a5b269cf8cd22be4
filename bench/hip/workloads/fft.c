#include "../../opencl/workloads/native.h"
#include "../shapes.h"

#include <complex.h>

enum { N = FFT_POINTS, QUARTER = N / 4, STAGES = 5, TRANSFORMS = 3072 * SCALE };

static void fft_prepare(void) {
    float *points = random_floats(2 * N * TRANSFORMS, -1, 1), *roots = random_floats(2 * N, 0, 0);
    for (int i = 0; i < N; i++)
        roots[2 * i] = cos(2 * M_PI * i / N), roots[2 * i + 1] = -sin(2 * M_PI * i / N);
    launch("fft", line(TRANSFORMS * GROUP, GROUP), "bbb", output(2 * N * TRANSFORMS, F32, 5e-5),
           points, roots);
}

// Vectors want the real and imaginary parts apart. The padding spreads them over the cache's sets.
typedef struct {
    _Alignas(64) float x[N + 48], y[N + 48];
} signal;

// Stores runs of `span` elements from each of the four vectors in turn.
__attribute__((always_inline)) static inline void store_runs(float *to, const floats from[4],
                                                             int span) {
    if (span >= LANES) {
        for (int r = 0; r < 4; r++)
            *(floats *)&to[r * span] = from[r];
    } else if (span == 4) {
        UNROLLED
        for (int i = 0; i < LANES; i++)
            ((__m128 *)to)[i] = ((const __m128 *)&from[i % 4])[i / 4];
    } else {
        for (int i = 0; i < LANES / 4; i++) {
            __m128 a = ((const __m128 *)&from[0])[i], b = ((const __m128 *)&from[1])[i],
                   c = ((const __m128 *)&from[2])[i], d = ((const __m128 *)&from[3])[i];
            _MM_TRANSPOSE4_PS(a, b, c, d);
            __m128 *runs = (__m128 *)to + 4 * i;
            runs[0] = a, runs[1] = b, runs[2] = c, runs[3] = d;
        }
    }
}

__attribute__((always_inline)) static inline void stage(signal *to, const signal *from,
                                                        const signal *twiddles, int span) {
    for (int id = 0; id < QUARTER; id += LANES) {
        floats x[4], y[4];
        UNROLLED
        for (int r = 0, i = id; r < 4; r++, i += QUARTER) {
            floats a = *(floats *)&from->x[i], b = *(floats *)&from->y[i];
            floats c = *(floats *)&twiddles->x[i], s = *(floats *)&twiddles->y[i];
            if (r && span > 1)
                x[r] = a * c - b * s, y[r] = a * s + b * c;
            else
                x[r] = a, y[r] = b;
        }
        floats ax = x[0] + x[2], bx = x[0] - x[2], cx = x[1] + x[3], dx = y[1] - y[3];
        floats ay = y[0] + y[2], by = y[0] - y[2], cy = y[1] + y[3], dy = x[3] - x[1];
        int start = 4 * id - 3 * (id % span);
        store_runs(to->x + start, (floats[]){ax + cx, bx + dx, ax - cx, bx - dx}, span);
        store_runs(to->y + start, (floats[]){ay + cy, by + dy, ay - cy, by - dy}, span);
    }
}

static void fft_native(void *out, void *const *in) {
    const float(*roots)[2] = in[1];
    static signal twiddles[STAGES];
    for (int s = 0, span = 1; s < STAGES; s++, span *= 4)
        for (int i = 0; i < N; i++) {
            const float *root = roots[i / QUARTER * (i & (span - 1)) * (QUARTER >> 2 * s)];
            twiddles[s].x[i] = root[0], twiddles[s].y[i] = root[1];
        }
    PARALLEL
    for (int start = 0; start < N * TRANSFORMS; start += N) {
        const float *from = (float *)in[0] + 2 * start;
        float *to = (float *)out + 2 * start;
        signal sides[2];
        for (int i = 0; i < N; i++)
            sides[0].x[i] = from[2 * i], sides[0].y[i] = from[2 * i + 1];
        UNROLLED
        for (int s = 0; s < STAGES; s++)
            stage(&sides[!(s % 2)], &sides[s % 2], &twiddles[s], 1 << 2 * s);
        for (int i = 0; i < N; i++)
            to[2 * i] = sides[STAGES % 2].x[i], to[2 * i + 1] = sides[STAGES % 2].y[i];
    }
}

// Cooley and Tukey's recursion of radix 2.
static void transform(double complex *to, const float complex *from, int n) {
    if (n == 1) {
        *to = *from;
        return;
    }
    transform(to, from, n / 2);
    transform(to + n / 2, from + N / n, n / 2);
    double complex step = cexp(-2 * M_PI * I / n), root = 1;
    for (int k = 0; k < n / 2; k++, root *= step) {
        double complex odd = root * to[k + n / 2];
        to[k + n / 2] = to[k] - odd;
        to[k] += odd;
    }
}

static void fft_reference(double *want, void *const *in) {
#pragma omp parallel for
    for (int start = 0; start < N * TRANSFORMS; start += N)
        transform((double complex *)want + start, (float complex *)in[0] + start, N);
}

const workload fft_workloads[] = {
    {"fft", fft_prepare, fft_native, fft_reference},
    {0},
};
