#include "native.h"

enum { N = 448, SIDE = 2000 };

static void prepare_product(const char *kernel, int per_item) {
    float *a = random_floats(N * N, -1, 1), *b = random_floats(N * N, -1, 1);
    launch(kernel, plane(N / per_item, N / per_item, 16, 16), "bbbi", output(N * N, F32, 1e-4), a,
           b, N);
}

static void naive_prepare(void) {
    prepare_product("matmul_naive", 1);
}

static void tiled_prepare(void) {
    prepare_product("matmul_tiled", 1);
}

static void blocked_prepare(void) {
    prepare_product("matmul_blocked", 4);
}

// Each product loads an element of b, and the row's sums stay in memory.
static void naive_native(void *out, void *const *in) {
    const float(*a)[N] = in[0], (*b)[N] = in[1];
    PARALLEL
    for (int row = 0; row < N; row++) {
        float sums[N] = {0};
        for (int k = 0; k < N; k++)
            for (int column = 0; column < N; column++)
                sums[column] += a[row][k] * b[k][column];
        memcpy((float *)out + row * N, sums, sizeof sums);
    }
}

static void tiled_native(void *out, void *const *in) {
    enum { TILE = 16, VECTORS = TILE / LANES };
    const float(*a)[N] = in[0], (*b)[N] = in[1];
#pragma omp parallel for collapse(2)
    for (int top = 0; top < N; top += TILE)
        for (int left = 0; left < N; left += TILE) {
            floats sums[TILE][VECTORS] = {0}, b_tile[TILE][VECTORS];
            float a_tile[TILE][TILE];
            for (int start = 0; start < N; start += TILE) {
                for (int y = 0; y < TILE; y++) {
                    memcpy(a_tile[y], &a[top + y][start], sizeof a_tile[y]);
                    memcpy(b_tile[y], &b[start + y][left], sizeof b_tile[y]);
                }
                for (int y = 0; y < TILE; y++) {
                    UNROLLED
                    for (int k = 0; k < TILE; k++)
                        for (int x = 0; x < VECTORS; x++)
                            sums[y][x] += a_tile[y][k] * b_tile[k][x];
                }
            }
            for (int y = 0; y < TILE; y++)
                memcpy((float *)out + (top + y) * N + left, sums[y], sizeof sums[y]);
        }
}

static void blocked_native(void *out, void *const *in) {
    enum { ROWS = 4, VECTORS = LANES / 4 };
    const float *a = in[0], *b = in[1];
#pragma omp parallel for collapse(2)
    for (int left = 0; left < N; left += VECTORS * LANES)
        for (int top = 0; top < N; top += ROWS) {
            floats sums[ROWS][VECTORS] = {0};
            for (int k = 0; k < N; k++) {
                UNROLLED
                for (int i = 0; i < ROWS * VECTORS; i++)
                    sums[i / VECTORS][i % VECTORS] +=
                        a[(top + i / VECTORS) * N + k] * ((floats *)&b[k * N + left])[i % VECTORS];
            }
            UNROLLED
            for (int i = 0; i < ROWS * VECTORS; i++)
                ((floats *)((float *)out + (top + i / VECTORS) * N + left))[i % VECTORS] =
                    sums[i / VECTORS][i % VECTORS];
        }
}

static void product_reference(double *want, void *const *in) {
    const float *a = in[0], *b = in[1];
    memset(want, 0, sizeof *want * N * N);
    for (int row = 0; row < N; row++)
        for (int k = 0; k < N; k++)
            for (int column = 0; column < N; column++)
                want[row * N + column] += (double)a[row * N + k] * b[k * N + column];
}

static void prepare_transpose(const char *kernel) {
    launch(kernel, plane(SIDE, SIDE, 16, 16), "bbi", output(SIDE * SIDE, F32, 0),
           random_floats(SIDE * SIDE, -1, 1), SIDE);
}

static void transpose_naive_prepare(void) {
    prepare_transpose("transpose_naive");
}

static void transpose_tiled_prepare(void) {
    prepare_transpose("transpose_tiled");
}

static void transpose_four(float *to, const float *from) {
    __m128 a = _mm_load_ps(from), b = _mm_load_ps(from + SIDE), c = _mm_load_ps(from + 2 * SIDE),
           d = _mm_load_ps(from + 3 * SIDE);
    _MM_TRANSPOSE4_PS(a, b, c, d);
    _mm_store_ps(to, a);
    _mm_store_ps(to + SIDE, b);
    _mm_store_ps(to + 2 * SIDE, c);
    _mm_store_ps(to + 3 * SIDE, d);
}

static void transpose_native(void *out, void *const *in) {
    const float *from = in[0];
    PARALLEL
    for (int left = 0; left < SIDE; left += 16)
        for (int top = 0; top < SIDE; top += 16)
            for (int x = left; x < left + 16; x += 4)
                for (int y = top; y < top + 16; y += 4)
                    transpose_four((float *)out + x * SIDE + y, from + y * SIDE + x);
}

static void transpose_reference(double *want, void *const *in) {
    for (int i = 0; i < SIDE * SIDE; i++)
        want[i] = ((const float *)in[0])[i % SIDE * SIDE + i / SIDE];
}

const workload matrix_workloads[] = {
    {"matmul_naive", naive_prepare, naive_native, product_reference, blocked_native},
    {"matmul_tiled", tiled_prepare, tiled_native, product_reference, blocked_native},
    {"matmul_blocked", blocked_prepare, blocked_native, product_reference},
    {"transpose_naive", transpose_naive_prepare, transpose_native, transpose_reference},
    {"transpose_tiled", transpose_tiled_prepare, transpose_native, transpose_reference},
    {0},
};
