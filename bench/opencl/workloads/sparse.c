#include "native.h"

enum { ROWS = 1 << 18, WIDTH = 16, ENTRIES = ROWS * WIDTH, SORTED = 1 << 16, QUERIES = 1 << 19 };

static uint32_t *random_columns(void) {
    uint32_t *columns = random_bytes(4 * ENTRIES);
    for (int i = 0; i < ENTRIES; i++)
        columns[i] %= ROWS;
    return columns;
}

static void csr_prepare(void) {
    // Rows of 1 to 31 entries.
    uint32_t *starts = random_bytes(4 * (ROWS + 1));
    for (int row = 0; row <= ROWS; row++)
        starts[row] = row * WIDTH + (row < ROWS ? starts[row] % WIDTH : 0);
    uint32_t *columns = random_columns();
    float *values = random_floats(ENTRIES, -1, 1), *x = random_floats(ROWS, -1, 1);
    launch("spmv_csr", line(ROWS, 128), "bbbbbi", output(ROWS, F32, 1e-5), starts, columns, values,
           x, ROWS);
}

static void csr_native(void *out, void *const *in) {
    const int *starts = in[0], *columns = in[1];
    const float *values = in[2], *x = in[3];
    PARALLEL
    for (int row = 0; row < ROWS; row++) {
        float sum = 0;
        for (int i = starts[row]; i < starts[row + 1]; i++)
            sum += values[i] * x[columns[i]];
        ((float *)out)[row] = sum;
    }
}

static void csr_reference(double *want, void *const *in) {
    const int *starts = in[0], *columns = in[1];
    const float *values = in[2], *x = in[3];
    memset(want, 0, ROWS * sizeof *want);
    for (int i = starts[0], row = 0; i < ENTRIES; i++) {
        row += i == starts[row + 1];
        want[row] += (double)values[i] * x[columns[i]];
    }
}

static void ell_prepare(void) {
    uint32_t *columns = random_columns();
    float *values = random_floats(ENTRIES, -1, 1), *x = random_floats(ROWS, -1, 1);
    launch("spmv_ell", line(ROWS, 256), "bbbbii", output(ROWS, F32, 1e-5), columns, values, x, ROWS,
           WIDTH);
}

static void ell_native(void *out, void *const *in) {
    enum { BLOCK = 1024 };
    const int *columns = in[0];
    const float *values = in[1], *x = in[2];
    PARALLEL
    for (int start = 0; start < ROWS; start += BLOCK) {
        float sums[BLOCK] = {0};
        for (int first = start; first < ENTRIES; first += ROWS)
            for (int i = 0; i < BLOCK; i++)
                sums[i] += values[first + i] * x[columns[first + i]];
        memcpy((float *)out + start, sums, sizeof sums);
    }
}

static void ell_reference(double *want, void *const *in) {
    const int *columns = in[0];
    const float *values = in[1], *x = in[2];
    memset(want, 0, ROWS * sizeof *want);
    for (int i = 0; i < ENTRIES; i++)
        want[i % ROWS] += (double)values[i] * x[columns[i]];
}

// Entry i of the sorted table has i in its upper half.
static void search_prepare(void) {
    uint32_t *sorted = random_bytes(4 * SORTED), *keys = random_bytes(4 * QUERIES);
    for (uint32_t i = 0; i < SORTED; i++)
        sorted[i] = i << 16 | sorted[i] >> 16;
    launch("binary_search", line(QUERIES, 256), "bbbii", output(QUERIES, U32, 0), sorted, keys,
           SORTED, QUERIES);
}

static void search_native(void *out, void *const *in) {
    enum { CHAINS = 4 };
    const uint32_t *sorted = in[0];
    const uints *keys = in[1];
    PARALLEL
    for (int start = 0; start < QUERIES / LANES; start += CHAINS) {
        ints low[CHAINS] = {0};
        for (int half = SORTED / 2; half > 0; half /= 2)
            for (int i = 0; i < CHAINS; i++)
                low[i] += (gather(sorted, low[i] + (half - 1)) < keys[start + i]) & half;
        for (int i = 0; i < CHAINS; i++)
            ((ints *)out)[start + i] = low[i] - (gather(sorted, low[i]) < keys[start + i]);
    }
}

static void search_reference(double *want, void *const *in) {
    const uint32_t *sorted = in[0], *keys = in[1];
    for (int i = 0; i < QUERIES; i++)
        want[i] = (keys[i] >> 16) + (sorted[keys[i] >> 16] < keys[i]);
}

const workload sparse_workloads[] = {
    {"spmv_csr", csr_prepare, csr_native, csr_reference},
    {"spmv_ell", ell_prepare, ell_native, ell_reference},
    {"binary_search", search_prepare, search_native, search_reference},
    {0},
};
