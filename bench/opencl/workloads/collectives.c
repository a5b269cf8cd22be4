#include "native.h"

#include <stdlib.h>

enum { GROUP = 256, GROUPS = 16384, SIDE = 3072, SCANNED = 1 << 21, BYTES = 1 << 23 };
enum { KEYS = 1 << 18 };

static void reduce_prepare(void) {
    launch("reduce", line(GROUPS * GROUP, GROUP), "bbi", output(GROUPS, F32, 1e-5),
           random_floats(GROUPS * GROUP, 0, 1), GROUPS * GROUP);
}

static void reduce_native(void *out, void *const *in) {
    const floats(*values)[GROUP / LANES] = in[0];
    PARALLEL
    for (int group = 0; group < GROUPS; group++) {
        floats partial[GROUP / LANES / 2];
        UNROLLED
        for (int i = 0; i < GROUP / LANES / 2; i++)
            partial[i] = values[group][i] + values[group][i + GROUP / LANES / 2];
        UNROLLED
        for (int stride = GROUP / LANES / 4; stride > 0; stride /= 2)
            for (int i = 0; i < stride; i++)
                partial[i] += partial[i + stride];
        UNROLLED
        for (int stride = LANES / 2; stride > 0; stride /= 2)
            partial[0] += (floats)permute((uints)partial[0], lane_numbers() ^ stride);
        ((float *)out)[group] = partial[0][0];
    }
}

static void reduce_best(void *out, void *const *in) {
    const float(*values)[GROUP] = in[0];
    PARALLEL
    for (int group = 0; group < GROUPS; group++) {
        float sum = 0;
        for (int i = 0; i < GROUP; i++)
            sum += values[group][i];
        ((float *)out)[group] = sum;
    }
}

static void reduce_reference(double *want, void *const *in) {
    memset(want, 0, GROUPS * sizeof *want);
    for (int i = 0; i < GROUPS * GROUP; i++)
        want[i / GROUP] += ((float *)in[0])[i];
}

static void matvec_prepare(void) {
    float *matrix = random_floats(SIDE * SIDE, 0, 1), *x = random_floats(SIDE, 0, 1);
    launch("matvec", line(SIDE * GROUP, GROUP), "bbbi", output(SIDE, F32, 1e-5), matrix, x, SIDE);
}

static void matvec_native(void *out, void *const *in) {
    const float(*matrix)[SIDE] = in[0], *x = in[1];
    PARALLEL
    for (int row = 0; row < SIDE; row++) {
        float sum = 0;
        for (int i = 0; i < SIDE; i++)
            sum += matrix[row][i] * x[i];
        ((float *)out)[row] = sum;
    }
}

static void matvec_reference(double *want, void *const *in) {
    const float *matrix = in[0], *x = in[1];
    memset(want, 0, SIDE * sizeof *want);
    for (int i = 0; i < SIDE * SIDE; i++)
        want[i / SIDE] += (double)matrix[i] * x[i % SIDE];
}

static void launch_scan(void *out, void *in, int count) {
    int groups = (count + GROUP - 1) / GROUP;
    void *totals = temporary(groups * sizeof(uint32_t));
    launch("scan_groups", line(count, GROUP), "bbbi", out, totals, in, count);
    if (groups > 1) {
        launch_scan(totals, totals, groups);
        launch("scan_add", line(count, GROUP), "bbi", out, totals, count);
    }
}

static void scan_prepare(void) {
    launch_scan(output(SCANNED, U32, 0), random_bytes(4 * SCANNED), SCANNED);
}

// Hillis and Steele's scan of each group, and then of the groups' totals.
static void scan_by_groups(uint32_t *out, const uint32_t *in, int count) {
    enum { VECTORS = GROUP / LANES };
    int groups = count / GROUP;
    uint32_t totals[groups + GROUP];
    memset(totals, 0, sizeof totals);
#pragma omp parallel for if (groups > GROUP)
    for (int group = 0; group < groups; group++) {
        const uints *from = (const uints *)in + group * VECTORS;
        uints *to = (uints *)out + group * VECTORS, below[LANES] = {0};
        for (int i = 0; i < VECTORS; i++) {
            uints sums = from[i];
            UNROLLED
            for (int offset = 1; offset < LANES; offset *= 2) {
                ints index = lane_numbers() + (LANES - offset);
                uints shifted = shuffle(below[offset], sums, index);
                below[offset] = sums;
                sums += shifted;
            }
            to[i] = sums;
        }
        UNROLLED
        for (int offset = 1; offset < VECTORS; offset *= 2)
            for (int i = VECTORS - 1; i >= offset; i--)
                to[i] += to[i - offset];
        totals[group] = to[VECTORS - 1][LANES - 1];
    }
    if (groups == 1)
        return;
    scan_by_groups(totals, totals, round_up(groups, GROUP));
#pragma omp parallel for if (groups > GROUP)
    for (int group = 1; group < groups; group++)
        for (int i = 0; i < VECTORS; i++)
            ((uints *)out)[group * VECTORS + i] += totals[group - 1];
}

static void scan_native(void *out, void *const *in) {
    scan_by_groups(out, in[0], SCANNED);
}

static void scan_best(void *out, void *const *in) {
    enum { PARTS = 64, PART = SCANNED / PARTS };
    const uint32_t *values = in[0];
    uint32_t before[PARTS + 1] = {0};
    PARALLEL
    for (int part = 0; part < PARTS; part++) {
        uint32_t sum = 0;
        for (int i = 0; i < PART; i++)
            sum += values[part * PART + i];
        before[part + 1] = sum;
    }
    for (int part = 0; part < PARTS; part++)
        before[part + 1] += before[part];
    PARALLEL
    for (int part = 0; part < PARTS; part++) {
        uints carry = (uints){0} + before[part];
        for (int i = part * PART; i < (part + 1) * PART; i += LANES) {
            uints sums = *(uints *)&values[i];
            UNROLLED
            for (int offset = 1; offset < LANES; offset *= 2)
                sums += permute(sums, lane_numbers() - offset) & (uints)(lane_numbers() >= offset);
            *(uints *)((uint32_t *)out + i) = sums + carry;
            carry += permute(sums, (ints){0} + (LANES - 1));
        }
    }
}

static void scan_reference(double *want, void *const *in) {
    uint32_t sum = 0;
    for (int i = 0; i < SCANNED; i++)
        want[i] = sum += ((uint32_t *)in[0])[i];
}

static void histogram_prepare(void) {
    void *bins = output(256, U32, 0);
    launch("clear", line(256, GROUP), "b", bins);
    launch("histogram", line(512 * GROUP, GROUP), "bbi", bins, random_bytes(BYTES), BYTES);
}

static void histogram_native(void *out, void *const *in) {
    const uint32_t *words = in[0];
    uint32_t counts[4 * 256] = {0};
#pragma omp parallel for reduction(+ : counts)
    for (int i = 0; i < BYTES / 4; i++)
        for (int byte = 0; byte < 4; byte++)
            counts[256 * byte + (words[i] >> 8 * byte & 255)]++;
    for (int i = 0; i < 256; i++)
        ((uint32_t *)out)[i] = counts[i] + counts[256 + i] + counts[512 + i] + counts[768 + i];
}

static void histogram_reference(double *want, void *const *in) {
    memset(want, 0, 256 * sizeof *want);
    for (int i = 0; i < BYTES; i++)
        want[((uint8_t *)in[0])[i]]++;
}

static void sort_prepare(void) {
    void *keys = output(KEYS, U32, 0);
    range pairs = line(KEYS / 2, GROUP);
    launch("bitonic_local", pairs, "bbii", keys, random_bytes(4 * KEYS), 2, 2 * GROUP);
    for (int run = 4 * GROUP; run <= KEYS; run *= 2) {
        for (int stride = run / 2; stride > GROUP; stride /= 2)
            launch("bitonic_global", pairs, "bii", keys, run, stride);
        launch("bitonic_local", pairs, "bbii", keys, keys, run, run);
    }
}

static void order_vectors(uint32_t *keys, int pair, int run, int stride) {
    int low = 2 * pair - (pair & (stride - 1));
    uints a = *(uints *)&keys[low], b = *(uints *)&keys[low + stride];
    *(uints *)&keys[low & run ? low + stride : low] = least(a, b);
    *(uints *)&keys[low & run ? low : low + stride] = greatest(a, b);
}

static void order_lanes(uint32_t *keys, int start, int run) {
    uints own = *(uints *)&keys[start];
    ints falling = ((start + lane_numbers()) & run) != 0;
    UNROLLED
    for (int stride = LANES / 2; stride > 0; stride /= 2) {
        if (stride >= run)
            continue;
        uints other = permute(own, lane_numbers() ^ stride);
        uints takes_greater = (uints)(falling ^ ((lane_numbers() & stride) != 0));
        own = (greatest(own, other) & takes_greater) | (least(own, other) & ~takes_greater);
    }
    *(uints *)&keys[start] = own;
}

static void sort_native(void *out, void *const *in) {
    enum { BLOCK = 4096 };
    memcpy(out, in[0], 4 * KEYS);
#pragma omp parallel
    for (int run = 2; run <= KEYS; run *= 2) {
        for (int stride = run / 2; stride >= BLOCK; stride /= 2) {
#pragma omp for
            for (int pair = 0; pair < KEYS / 2; pair += LANES)
                order_vectors(out, pair, run, stride);
        }
#pragma omp for
        for (int start = 0; start < KEYS; start += BLOCK) {
            for (int stride = (run < BLOCK ? run : BLOCK) / 2; stride >= LANES; stride /= 2)
                for (int pair = start / 2; pair < (start + BLOCK) / 2; pair += LANES)
                    order_vectors(out, pair, run, stride);
            for (int i = start; i < start + BLOCK; i += LANES)
                order_lanes(out, i, run);
        }
    }
}

static int compare_doubles(const void *a, const void *b) {
    return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static void sort_reference(double *want, void *const *in) {
    for (int i = 0; i < KEYS; i++)
        want[i] = ((uint32_t *)in[0])[i];
    qsort(want, KEYS, sizeof *want, compare_doubles);
}

const workload collective_workloads[] = {
    {"reduce", reduce_prepare, reduce_native, reduce_reference, reduce_best},
    {"matvec", matvec_prepare, matvec_native, matvec_reference},
    {"scan", scan_prepare, scan_native, scan_reference, scan_best},
    {"histogram", histogram_prepare, histogram_native, histogram_reference},
    {"bitonic_sort", sort_prepare, sort_native, sort_reference},
    {0},
};
