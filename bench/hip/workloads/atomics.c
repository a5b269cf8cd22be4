#include "../../opencl/workloads/native.h"
#include "../shapes.h"

enum { BINS = 1 << 16, COUNT = SCALE << 21 };

static void *cleared_bins(element_type type, double tolerance) {
    void *bins = output(BINS, type, tolerance);
    launch("clear", line(BINS, GROUP), "b", bins);
    return bins;
}

static void histogram_prepare(void) {
    void *bins = cleared_bins(U32, 0);
    launch("atomic_histogram", line(512 * GROUP, GROUP), "bbi", bins, random_bytes(2 * COUNT),
           COUNT);
}

static void histogram_native(void *out, void *const *in) {
    const uint16_t *indices = in[0];
    uint32_t *bins = memset(out, 0, BINS * sizeof *bins);
    PARALLEL
    for (int i = 0; i < COUNT; i++) {
#pragma omp atomic
        bins[indices[i]]++;
    }
}

// Each thread has bins of its own.
static void histogram_best(void *out, void *const *in) {
    const uint16_t *indices = in[0];
    uint32_t *bins = memset(out, 0, BINS * sizeof *bins);
#pragma omp parallel for reduction(+ : bins[ : BINS])
    for (int i = 0; i < COUNT; i++)
        bins[indices[i]]++;
}

static void histogram_reference(double *want, void *const *in) {
    memset(want, 0, BINS * sizeof *want);
    for (int i = 0; i < COUNT; i++)
        want[((uint16_t *)in[0])[i]]++;
}

static void scatter_prepare(void) {
    void *sums = cleared_bins(F32, 1e-5), *indices = random_bytes(2 * COUNT);
    launch("scatter_add", line(COUNT, GROUP), "bbbi", sums, indices, random_floats(COUNT, 0, 1),
           COUNT);
}

static void scatter_native(void *out, void *const *in) {
    const uint16_t *indices = in[0];
    float *sums = memset(out, 0, BINS * sizeof *sums), *values = in[1];
    PARALLEL
    for (int i = 0; i < COUNT; i++) {
#pragma omp atomic
        sums[indices[i]] += values[i];
    }
}

static void scatter_best(void *out, void *const *in) {
    const uint16_t *indices = in[0];
    float *sums = memset(out, 0, BINS * sizeof *sums), *values = in[1];
#pragma omp parallel for reduction(+ : sums[ : BINS])
    for (int i = 0; i < COUNT; i++)
        sums[indices[i]] += values[i];
}

static void scatter_reference(double *want, void *const *in) {
    memset(want, 0, BINS * sizeof *want);
    for (int i = 0; i < COUNT; i++)
        want[((uint16_t *)in[0])[i]] += ((float *)in[1])[i];
}

const workload atomic_workloads[] = {
    {"atomic_histogram", histogram_prepare, histogram_native, histogram_reference, histogram_best},
    {"scatter_add", scatter_prepare, scatter_native, scatter_reference, scatter_best},
    {0},
};
