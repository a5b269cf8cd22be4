#include "native.h"

#include <stdlib.h>

enum { WIDTH = 3000, HEIGHT = 2000, CUBE = 160 };
enum { IMAGE_WIDTH = 1280, IMAGE_HEIGHT = 720, RADIUS = 2, TAPS = 2 * RADIUS + 1 };

static void jacobi_prepare(void) {
    launch("jacobi", plane(WIDTH, HEIGHT, 32, 8), "bbii", output(WIDTH * HEIGHT, F32, 1e-6),
           random_floats(WIDTH * HEIGHT, 0, 1), WIDTH, HEIGHT);
}

static void jacobi_native(void *out, void *const *in) {
    PARALLEL
    for (int y = 0; y < HEIGHT; y++) {
        const float *from = (float *)in[0] + y * WIDTH;
        float *to = (float *)out + y * WIDTH;
        if (y == 0 || y == HEIGHT - 1) {
            memcpy(to, from, WIDTH * sizeof *to);
            continue;
        }
        SIMD
        for (int x = 0; x < WIDTH; x++)
            to[x] = 0.25f * (from[x - 1] + from[x + 1] + from[x - WIDTH] + from[x + WIDTH]);
        to[0] = from[0];
        to[WIDTH - 1] = from[WIDTH - 1];
    }
}

static void jacobi_reference(double *want, void *const *in) {
    const float(*at)[WIDTH] = in[0];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            want[y * WIDTH + x] =
                x % (WIDTH - 1) && y % (HEIGHT - 1)
                    ? ((double)at[y][x - 1] + at[y][x + 1] + at[y - 1][x] + at[y + 1][x]) / 4
                    : at[y][x];
}

static void heat_prepare(void) {
    enum { CELLS = CUBE * CUBE * CUBE };
    launch("heat3d_double", (range){3, {CUBE, CUBE, CUBE}, {32, 4, 2}}, "bbi",
           output(CELLS, F64, 1e-14), random_doubles(CELLS, 0, 1), CUBE);
}

static int inside(int i) {
    return clamp(i, 0, CUBE - 1);
}

static void heat_native(void *out, void *const *in) {
    const double(*at)[CUBE][CUBE] = in[0];
    PARALLEL
    for (int z = 0; z < CUBE; z++)
        for (int y = 0; y < CUBE; y++) {
            const double *row = at[z][y], *a = at[z][inside(y - 1)], *b = at[z][inside(y + 1)],
                         *c = at[inside(z - 1)][y], *d = at[inside(z + 1)][y];
            double *to = (double *)out + (z * CUBE + y) * CUBE;
            SIMD
            for (int x = 1; x < CUBE - 1; x++)
                to[x] = 0.4 * row[x] + 0.1 * (row[x - 1] + row[x + 1] + a[x] + b[x] + c[x] + d[x]);
            for (int x = 0; x < CUBE; x += CUBE - 1)
                to[x] = 0.4 * row[x] +
                        0.1 * (row[inside(x - 1)] + row[inside(x + 1)] + a[x] + b[x] + c[x] + d[x]);
        }
}

static void heat_reference(double *want, void *const *in) {
    const double(*at)[CUBE][CUBE] = in[0];
    for (int i = 0; i < CUBE * CUBE * CUBE; i++) {
        int x = i % CUBE, y = i / CUBE % CUBE, z = i / CUBE / CUBE;
        want[i] = 0.4 * at[z][y][x];
        for (int d = -1; d <= 1; d += 2)
            want[i] +=
                (at[z][y][inside(x + d)] + at[z][inside(y + d)][x] + at[inside(z + d)][y][x]) / 10;
    }
}

static void convolution_prepare(void) {
    enum { PIXELS = IMAGE_WIDTH * IMAGE_HEIGHT };
    float *image = random_floats(PIXELS, 0, 1), *weights = random_floats(TAPS * TAPS, -1, 1);
    launch("convolution", plane(IMAGE_WIDTH, IMAGE_HEIGHT, 16, 16), "bbbiii",
           output(PIXELS, F32, 1e-5), image, weights, IMAGE_WIDTH, IMAGE_HEIGHT, RADIUS);
}

static void convolution_native(void *out, void *const *in) {
    const float(*image)[IMAGE_WIDTH] = in[0], (*weights)[TAPS] = in[1];
    PARALLEL
    for (int y = 0; y < IMAGE_HEIGHT; y++) {
        float *to = (float *)out + y * IMAGE_WIDTH, padded[IMAGE_WIDTH + 2 * RADIUS];
        memset(to, 0, sizeof *image);
        for (int dy = 0; dy < TAPS; dy++) {
            const float *row = image[clamp(y + dy - RADIUS, 0, IMAGE_HEIGHT - 1)];
            memcpy(padded + RADIUS, row, sizeof *image);
            for (int i = 0; i < RADIUS; i++)
                padded[i] = row[0], padded[RADIUS + IMAGE_WIDTH + i] = row[IMAGE_WIDTH - 1];
            for (int x = 0; x < IMAGE_WIDTH; x += LANES) {
                floats sum = *(floats *)&to[x];
                for (int dx = 0; dx < TAPS; dx++)
                    sum += *(floats *)&padded[x + dx] * weights[dy][dx];
                *(floats *)&to[x] = sum;
            }
        }
    }
}

static void convolution_reference(double *want, void *const *in) {
    const float(*image)[IMAGE_WIDTH] = in[0], *weights = in[1];
    for (int i = 0; i < IMAGE_WIDTH * IMAGE_HEIGHT; i++) {
        want[i] = 0;
        for (int tap = 0; tap < TAPS * TAPS; tap++)
            want[i] += (double)weights[tap] *
                       image[clamp(i / IMAGE_WIDTH + tap / TAPS - RADIUS, 0, IMAGE_HEIGHT - 1)]
                            [clamp(i % IMAGE_WIDTH + tap % TAPS - RADIUS, 0, IMAGE_WIDTH - 1)];
    }
}

static void sobel_prepare(void) {
    launch("sobel", plane(WIDTH, HEIGHT, 16, 16), "bbii", output(WIDTH * HEIGHT, U8, 0),
           random_bytes(WIDTH * HEIGHT), WIDTH, HEIGHT);
}

static inline uint8_t edge(const uint8_t *up, const uint8_t *row, const uint8_t *down, int left,
                           int x, int right) {
    int16_t gx = up[right] + 2 * row[right] + down[right] - up[left] - 2 * row[left] - down[left];
    int16_t gy = down[left] + 2 * down[x] + down[right] - up[left] - 2 * up[x] - up[right];
    uint16_t strength = (uint16_t)(abs(gx) + abs(gy)) / 4;
    return strength < 255 ? strength : 255;
}

static void sobel_native(void *out, void *const *in) {
    const uint8_t(*image)[WIDTH] = in[0];
    PARALLEL
    for (int y = 0; y < HEIGHT; y++) {
        const uint8_t *up = image[y - (y > 0)], *row = image[y],
                      *down = image[y + (y < HEIGHT - 1)];
        uint8_t *to = (uint8_t *)out + y * WIDTH;
        to[0] = edge(up, row, down, 0, 0, 1);
        SIMD
        for (int x = 1; x < WIDTH - 1; x++)
            to[x] = edge(up, row, down, x - 1, x, x + 1);
        to[WIDTH - 1] = edge(up, row, down, WIDTH - 2, WIDTH - 1, WIDTH - 1);
    }
}

static void sobel_reference(double *want, void *const *in) {
    const uint8_t(*image)[WIDTH] = in[0];
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        int gx = 0, gy = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++) {
                int pixel = image[clamp(i / WIDTH + dy, 0, HEIGHT - 1)]
                                 [clamp(i % WIDTH + dx, 0, WIDTH - 1)];
                gx += pixel * dx * (2 - abs(dy));
                gy += pixel * dy * (2 - abs(dx));
            }
        want[i] = clamp((abs(gx) + abs(gy)) / 4, 0, 255);
    }
}

const workload stencil_workloads[] = {
    {"jacobi", jacobi_prepare, jacobi_native, jacobi_reference},
    {"heat3d_double", heat_prepare, heat_native, heat_reference},
    {"convolution", convolution_prepare, convolution_native, convolution_reference},
    {"sobel", sobel_prepare, sobel_native, sobel_reference},
    {0},
};
