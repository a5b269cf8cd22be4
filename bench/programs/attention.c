// Times the kernel of attention_kernel.py, checks rows of every head, and prints JSON.
#include "common.h"

#include <hip/hip_runtime_api.h>
#include <math.h>
#include <stdio.h>

enum { HEADS = 32, LENGTH = 1024, DEPTH = 64, TILE = 64, COUNT = HEADS * LENGTH * DEPTH };
enum { QUERIES, KEYS, VALUES, OUTPUT, ARGUMENTS = OUTPUT + 5 }; // Triton adds pointers of its own.
enum { RUNS = 5, ROWS_APART = 37 };

typedef struct {
    hipFunction_t function;
    unsigned threads, lds_bytes;
    void *pointers[ARGUMENTS];
} kernel;

static void run(void *context) {
    kernel *k = context;
    void *arguments[ARGUMENTS];
    for (int i = 0; i < ARGUMENTS; i++)
        arguments[i] = (void *)&k->pointers[i];
    REQUIRE(!hipModuleLaunchKernel(k->function, LENGTH / TILE, HEADS, 1, k->threads, 1, 1,
                                   k->lds_bytes, NULL, arguments, NULL));
    REQUIRE(!hipDeviceSynchronize());
}

// The kernel rounds its weights to halves, each by 2^-11 at most, and no value is above 1. None is
// subnormal, which gfx90a would flush.
static void check_row(_Float16 *const in[OUTPUT], const float *out, int row) {
    double sums[DEPTH] = {0}, total = 0;
    for (int first = row / LENGTH * LENGTH, key = first; key < first + LENGTH; key++) {
        double score = 0;
        for (int d = 0; d < DEPTH; d++)
            score += (double)in[QUERIES][row * DEPTH + d] * (double)in[KEYS][key * DEPTH + d];
        score /= sqrt(DEPTH);
        total += exp(score);
        for (int d = 0; d < DEPTH; d++)
            sums[d] += exp(score) * (double)in[VALUES][key * DEPTH + d];
    }
    for (int d = 0; d < DEPTH; d++)
        if (!(fabs(out[row * DEPTH + d] - sums[d] / total) <= 0x1p-11))
            FAIL("row %d has %g, not %g", row, out[row * DEPTH + d], sums[d] / total);
}

int main(int argc, char **argv) {
    if (argc != 4)
        FAIL("usage: attention CODE_OBJECT THREADS LDS_BYTES");
    kernel k = {.threads = atoi(argv[2]), .lds_bytes = atoi(argv[3])};
    hipModule_t module;
    REQUIRE(!hipModuleLoad(&module, argv[1]) &&
            !hipModuleGetFunction(&k.function, module, "attend"));
    _Float16 *in[OUTPUT];
    uint64_t seed = 1;
    for (int i = 0; i < OUTPUT; i++) {
        in[i] = allocate(COUNT * sizeof **in);
        for (int at = 0; at < COUNT; at++)
            in[i][at] = (_Float16)(0x1p-31 * next_random(&seed) - 1);
        REQUIRE(!hipMalloc(&k.pointers[i], COUNT * sizeof **in));
        REQUIRE(!hipMemcpyHtoD(k.pointers[i], in[i], COUNT * sizeof **in));
    }
    float *out = allocate(COUNT * sizeof *out);
    REQUIRE(!hipMalloc(&k.pointers[OUTPUT], COUNT * sizeof *out));
    double best = least_seconds(run, &k, 0, RUNS);
    REQUIRE(!hipMemcpyDtoH(out, k.pointers[OUTPUT], COUNT * sizeof *out));
    for (int row = 0; row < HEADS * LENGTH; row += ROWS_APART)
        check_row(in, out, row);
    printf("{\"seconds\": %g, \"GFLOP/s\": %.0f}\n", best, 4e-9 * COUNT * LENGTH / best);
}
