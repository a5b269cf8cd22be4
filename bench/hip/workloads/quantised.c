#include "../../opencl/workloads/native.h"
#include "../shapes.h"

enum { ROWS = 12288 * SCALE, BLOCKS = 4096 / BLOCK };

// Quantising never gives -128.
static void finish_block(_Float16 *scale, int8_t *values, int count) {
    uint16_t bits;
    memcpy(&bits, scale, sizeof bits);
    *scale = (_Float16)(0x1p-7f + 0x1p-22f * bits);
    for (int i = 0; i < count; i++)
        values[i] += values[i] == INT8_MIN;
}

static void prepare_product(const char *kernel, void *matrix) {
    block_activations *x = random_bytes(BLOCKS * sizeof *x);
    for (block_activations *block = x; block < x + BLOCKS; block++) {
        finish_block(&block->scale, block->values, BLOCK);
        block->sum = 0;
        for (int i = 0; i < BLOCK; i++)
            block->sum += block->values[i];
    }
    launch(kernel, line(ROWS * ROW_GROUP, ROW_GROUP), "bbbi", output(ROWS, F32, 1e-4), matrix, x,
           BLOCKS);
}

static void q8_prepare(void) {
    block_q8 *matrix = random_bytes(sizeof *matrix * ROWS * BLOCKS);
#pragma omp parallel for
    for (int i = 0; i < ROWS * BLOCKS; i++)
        finish_block(&matrix[i].scale, matrix[i].values, BLOCK);
    prepare_product("matvec_q8", matrix);
}

static void q4_prepare(void) {
    block_q4 *matrix = random_bytes(sizeof *matrix * ROWS * BLOCKS);
#pragma omp parallel for
    for (int i = 0; i < ROWS * BLOCKS; i++)
        finish_block(&matrix[i].scale, NULL, 0);
    prepare_product("matvec_q4", matrix);
}

// Eight sums of four products. A block fills 256 bits.
static inline __m256 dots(__m256i unsigned_bytes, __m256i signed_bytes) {
    __m256i pairs = _mm256_maddubs_epi16(unsigned_bytes, signed_bytes);
    return _mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

static inline __m256i load_block(const int8_t *values) {
    return _mm256_loadu_si256((const __m256i *)values);
}

static inline float total(__m256 sums) {
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

static void q8_native(void *out, void *const *in) {
    const block_q8(*matrix)[BLOCKS] = in[0];
    const block_activations *x = in[1];
    PARALLEL
    for (int row = 0; row < ROWS; row++) {
        __m256 sums = {0};
        for (int i = 0; i < BLOCKS; i++) {
            __m256i w = load_block(matrix[row][i].values);
            sums += (float)matrix[row][i].scale * (float)x[i].scale *
                    dots(_mm256_abs_epi8(w), _mm256_sign_epi8(load_block(x[i].values), w));
        }
        ((float *)out)[row] = total(sums);
    }
}

static void q4_native(void *out, void *const *in) {
    const block_q4(*matrix)[BLOCKS] = in[0];
    const block_activations *x = in[1];
    PARALLEL
    for (int row = 0; row < ROWS; row++) {
        __m256 sums = {0};
        for (int i = 0; i < BLOCKS; i++) {
            __m128i packed = _mm_loadu_si128((const __m128i *)matrix[row][i].values);
            __m256i w = _mm256_set_m128i(_mm_srli_epi16(packed, 4), packed) & _mm256_set1_epi8(15);
            // Each of the eight sums takes off an eighth of the offset.
            sums += (float)matrix[row][i].scale * (float)x[i].scale *
                    (dots(w, load_block(x[i].values)) - (float)x[i].sum);
        }
        ((float *)out)[row] = total(sums);
    }
}

static double activation(const block_activations *x, int block, int i) {
    return (double)x[block % BLOCKS].scale * x[block % BLOCKS].values[i];
}

static void q8_reference(double *want, void *const *in) {
    const block_q8 *matrix = in[0];
    memset(want, 0, ROWS * sizeof *want);
#pragma omp parallel for schedule(static, 64 * BLOCKS) // Threads have whole rows.
    for (int block = 0; block < ROWS * BLOCKS; block++)
        for (int i = 0; i < BLOCK; i++)
            want[block / BLOCKS] +=
                (float)matrix[block].scale * matrix[block].values[i] * activation(in[1], block, i);
}

static void q4_reference(double *want, void *const *in) {
    const block_q4 *matrix = in[0];
    memset(want, 0, ROWS * sizeof *want);
#pragma omp parallel for schedule(static, 64 * BLOCKS) // Threads have whole rows.
    for (int block = 0; block < ROWS * BLOCKS; block++)
        for (int i = 0; i < BLOCK; i++) {
            int weight = (matrix[block].values[i % 16] >> i / 16 * 4 & 15) - 8;
            want[block / BLOCKS] +=
                (float)matrix[block].scale * weight * activation(in[1], block, i);
        }
}

const workload quantised_workloads[] = {
    {"matvec_q8", q8_prepare, q8_native, q8_reference},
    {"matvec_q4", q4_prepare, q4_native, q4_reference},
    {0},
};
