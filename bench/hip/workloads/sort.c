#include "../../opencl/workloads/native.h"
#include "../shapes.h"

enum { TILES = 2 * GROUP * SCALE, KEYS = TILES * SORT_TILE, SHIFT = 8 };

static void radix_prepare(void) {
    void *keys = random_bytes(4 * KEYS), *counts = temporary(4 * DIGITS * TILES);
    void *totals = temporary(4 * DIGITS);
    range tiles = line(TILES * GROUP, GROUP);
    launch("radix_count", tiles, "bbi", counts, keys, SHIFT);
    launch("radix_scan", line(DIGITS * GROUP, GROUP), "bbi", counts, totals, TILES);
    launch("radix_scatter", tiles, "bbbbi", output(KEYS, U32, 0), keys, counts, totals, SHIFT);
}

static unsigned digit(uint32_t key) {
    return (key >> SHIFT) % DIGITS;
}

// A key's rank in its tile comes from a counter, which is what the kernel's ballots stand in for.
static void sort_in_tiles(uint32_t *out, const uint32_t *keys, int tiles) {
    static uint32_t counts[TILES][DIGITS];
    uint32_t totals[DIGITS] = {0};
    PARALLEL
    for (int tile = 0; tile < tiles; tile++) {
        memset(counts[tile], 0, sizeof *counts);
        for (int i = KEYS * tile / tiles, end = KEYS * (tile + 1) / tiles; i < end; i++)
            counts[tile][digit(keys[i])]++;
    }
    for (int tile = 0; tile < tiles; tile++)
        for (int d = 0; d < DIGITS; d++) {
            uint32_t count = counts[tile][d];
            counts[tile][d] = totals[d];
            totals[d] += count;
        }
    PARALLEL
    for (int tile = 0; tile < tiles; tile++) {
        uint32_t next[DIGITS];
        for (uint32_t d = 0, start = 0; d < DIGITS; start += totals[d++])
            next[d] = start + counts[tile][d];
        for (int i = KEYS * tile / tiles, end = KEYS * (tile + 1) / tiles; i < end; i++)
            out[next[digit(keys[i])]++] = keys[i];
    }
}

static void radix_native(void *out, void *const *in) {
    sort_in_tiles(out, in[0], TILES);
}

// A CPU needs few tiles, and so has fewer counts to scan and longer runs to write.
static void radix_best(void *out, void *const *in) {
    sort_in_tiles(out, in[0], 16);
}

static void radix_reference(double *want, void *const *in) {
    const uint32_t *keys = in[0];
    int starts[DIGITS + 1] = {0};
    for (int i = 0; i < KEYS; i++)
        starts[digit(keys[i]) + 1]++;
    for (int d = 0; d < DIGITS; d++)
        starts[d + 1] += starts[d];
    for (int i = 0; i < KEYS; i++)
        want[starts[digit(keys[i])]++] = keys[i];
}

const workload sort_workloads[] = {
    {"radix_pass", radix_prepare, radix_native, radix_reference, radix_best},
    {0},
};
