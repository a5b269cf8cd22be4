#include "native.h"

// The step is exact in binary, so every platform starts from the same points.
enum { SIDE = 768, LIMIT = 128, STARTS = 1 << 17 };
static const float step = 3.0f / SIDE;

static void mandelbrot_prepare(void) {
    launch("mandelbrot", plane(SIDE, SIDE, 16, 16), "bifi", output(SIDE * SIDE, U32, 0), SIDE, step,
           LIMIT);
}

static void mandelbrot_native(void *out, void *const *in) {
    (void)in;
    PARALLEL_UNEVEN
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column += LANES) {
            floats cx = __builtin_convertvector(column + lane_numbers(), floats) * step - 2.25f;
            floats x = {0}, y = {0}, cy = x + (row * step - 1.5f);
            ints counts = {0}, running = counts - 1;
            for (int i = 0; i < LIMIT && any(running &= fused(x, x, y * y) <= 4); i++) {
                floats next = fused(x, x, fused(-y, y, cx));
                y = fused(2 * x, y, cy);
                x = next;
                counts -= running;
            }
            *(ints *)((uint32_t *)out + row * SIDE + column) = counts;
        }
}

static void mandelbrot_reference(double *want, void *const *in) {
    (void)in;
    for (int i = 0; i < SIDE * SIDE; i++) {
        int row = i / SIDE, count = 0;
        float cx = i % SIDE * step - 2.25f, cy = row * step - 1.5f, x = 0, y = 0;
        for (; count < LIMIT && fmaf(x, x, y * y) <= 4; count++) {
            float old_x = x;
            x = fmaf(x, x, fmaf(-y, y, cx));
            y = fmaf(2 * old_x, y, cy);
        }
        want[i] = count;
    }
}

static void collatz_prepare(void) {
    launch("collatz", line(STARTS, 128), "bi", output(STARTS, U32, 0), STARTS);
}

static void collatz_native(void *out, void *const *in) {
    enum { WIDE = LANES / 2, CHAINS = 2 };
    (void)in;
    PARALLEL_UNEVEN
    for (int start = 0; start < STARTS; start += CHAINS * WIDE) {
        longs lanes = {0}, steps[CHAINS] = {0};
        for (int i = 0; i < WIDE; i++)
            lanes[i] = i;
        longs x[CHAINS] = {lanes + start + 1, lanes + start + WIDE + 1};
        while (any((ints)((x[0] | x[1]) != 1)))
            for (int i = 0; i < CHAINS; i++) {
                longs running = x[i] != 1, triples = -(x[i] & 1) & running;
                longs half = (longs)INTRINSIC(srli_epi64)((integer_vector)(x[i] + 1), 1);
                x[i] = ((3 * x[i] + 1) & triples) | (half & ~triples);
                steps[i] -= running;
            }
        for (int i = 0; i < CHAINS * WIDE; i++)
            ((uint32_t *)out)[start + i] = steps[i / WIDE][i % WIDE];
    }
}

static void collatz_reference(double *want, void *const *in) {
    (void)in;
    want[0] = 0;
    for (uint64_t start = 2; start <= STARTS; start++) {
        uint64_t x = start, steps = 0;
        for (; x >= start; steps++)
            x = x % 2 ? 3 * x + 1 : x / 2;
        want[start - 1] = steps + want[x - 1];
    }
}

const workload divergent_workloads[] = {
    {"mandelbrot", mandelbrot_prepare, mandelbrot_native, mandelbrot_reference},
    {"collatz", collatz_prepare, collatz_native, collatz_reference},
    {0},
};
