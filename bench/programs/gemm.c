// Times square matrix products, checks them, and prints their seconds as JSON. It is built once
// for rocBLAS and once, with OPENBLAS defined, for the host.
#include "common.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#ifdef OPENBLAS
#include <cblas.h>
#else
#include <hip/hip_runtime_api.h>
#include <rocblas/rocblas.h>
#endif

enum { RUNS = 5 };

typedef struct {
    int n;
    bool half, sums_in_floats;
    void *a, *b, *c; // By columns.
    void *handle;
} product;

// Entries of -1, 0 and 1 keep every partial sum exact, even in halves, up to a size of 2048.
// RDNA3's own sums are exact only without the -1, so ONE_SIGN leaves it out.
static void *random_matrix(const product *p, uint64_t seed) {
    size_t count = (size_t)p->n * p->n;
    void *matrix = allocate(count * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        int entry = (int)(next_random(&seed) % 3) - 1;
#ifdef ONE_SIGN
        entry = abs(entry);
#endif
        if (p->half)
            ((uint16_t *)matrix)[i] = entry * entry * 0x3c00 | (entry < 0) << 15;
        else
            ((float *)matrix)[i] = entry;
    }
    return matrix;
}

static double entry_at(const product *p, const void *matrix, size_t i) {
    if (!p->half)
        return ((const float *)matrix)[i];
    int bits = ((const uint16_t *)matrix)[i], exponent = bits >> 10 & 31;
    double size = exponent ? ldexp(1024 + (bits & 1023), exponent - 25) : ldexp(bits & 1023, -24);
    return bits >> 15 ? -size : size;
}

static double *times_vector(const product *p, const void *matrix, const double *vector) {
    double *result = calloc(p->n, sizeof *result);
    REQUIRE(result);
    for (size_t column = 0; column < (size_t)p->n; column++)
        for (int row = 0; row < p->n; row++)
            result[row] += entry_at(p, matrix, column * p->n + row) * vector[column];
    return result;
}

// Freivalds' test: C x = A (B x), exactly, for a vector of random positive integers.
static void check(const product *p) {
    double *x = allocate(p->n * sizeof *x);
    uint64_t seed = 3;
    for (int i = 0; i < p->n; i++)
        x[i] = 1 + (next_random(&seed) >> 8);
    double *got = times_vector(p, p->c, x), *want = times_vector(p, p->a, times_vector(p, p->b, x));
    for (int row = 0; row < p->n; row++)
        if (got[row] != want[row])
            FAIL("row %d of the product is wrong", row);
}

#ifdef OPENBLAS
static void run_openblas(void *context) {
    product *p = context;
    int n = p->n;
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, p->a, n, p->b, n, 0, p->c,
                n);
}

static double time_product(product *p, double warm_up) {
    REQUIRE(!p->half);
    return least_seconds(run_openblas, p, warm_up, RUNS);
}
#else
static void run_rocblas(void *context) {
    product *p = context;
    int n = p->n;
    rocblas_operation plain = rocblas_operation_none;
    rocblas_datatype f16 = rocblas_datatype_f16_r;
    if (p->sums_in_floats)
        REQUIRE(!rocblas_gemm_ex(p->handle, plain, plain, n, n, n, &(float){1}, p->a, f16, n, p->b,
                                 f16, n, &(float){0}, p->c, f16, n, p->c, f16, n,
                                 rocblas_datatype_f32_r, rocblas_gemm_algo_standard, 0, 0));
    else if (p->half)
        REQUIRE(!rocblas_hgemm(p->handle, plain, plain, n, n, n, &(rocblas_half){0x3c00}, p->a, n,
                               p->b, n, &(rocblas_half){0}, p->c, n));
    else
        REQUIRE(!rocblas_sgemm(p->handle, plain, plain, n, n, n, &(float){1}, p->a, n, p->b, n,
                               &(float){0}, p->c, n));
    REQUIRE(!hipDeviceSynchronize());
}

static void *on_device(const void *matrix, size_t size) {
    void *copy;
    REQUIRE(!hipMalloc(&copy, size) && !hipMemcpy(copy, matrix, size, hipMemcpyHostToDevice));
    return copy;
}

static double time_product(const product *host, double warm_up) {
    size_t size = (size_t)host->n * host->n * (host->half ? 2 : 4);
    product p = {.n = host->n,
                 .half = host->half,
                 .sums_in_floats = host->sums_in_floats,
                 .a = on_device(host->a, size),
                 .b = on_device(host->b, size),
                 .c = on_device(host->c, size)};
    rocblas_handle handle;
    REQUIRE(!rocblas_create_handle(&handle));
    p.handle = handle;
    double best = least_seconds(run_rocblas, &p, warm_up, RUNS);
    REQUIRE(!hipMemcpy(p.c, host->c, size, hipMemcpyHostToDevice));
    run_rocblas(&p);
    REQUIRE(!hipMemcpy(host->c, p.c, size, hipMemcpyDeviceToHost));
    return best;
}
#endif

static double measure(const char *kind, int size, double warm_up) {
    bool mixed = !strcmp(kind, "mixed");
    product p = {.n = size, .half = mixed || !strcmp(kind, "hgemm"), .sums_in_floats = mixed};
    REQUIRE(p.half || !strcmp(kind, "sgemm"));
    p.a = random_matrix(&p, 1), p.b = random_matrix(&p, 2), p.c = random_matrix(&p, 4);
    double best = time_product(&p, warm_up);
    check(&p);
    return best;
}

int main(int argc, char **argv) {
    if (argc < 4)
        FAIL("usage: gemm SIZE WARM_UP_SECONDS sgemm|hgemm|mixed...");
    int size = atoi(argv[1]);
    REQUIRE(size > 0 && size <= 2048);
    for (int i = 3; i < argc; i++) {
        double best = measure(argv[i], size, atof(argv[2]));
        printf("%s\"%s\": %g", i == 3 ? "{" : ", ", argv[i], best);
        fflush(stdout);
    }
    puts("}");
}
