#include "../../opencl/workloads/native.h"
#include "../shapes.h"

enum {
    HEADS = 16 * SCALE,
    LENGTH = 256,
    COUNT = HEADS * LENGTH * HEAD_SIZE,
    TILE = ATTENTION_TILE
};
enum { VECTORS = TILE / LANES };

static _Float16 *random_halves(void) {
    int16_t *numbers = random_bytes(COUNT * sizeof *numbers);
    for (int i = 0; i < COUNT; i++)
        memcpy(&numbers[i], &(_Float16){(_Float16)(0x1p-14f * numbers[i])}, sizeof *numbers);
    return (_Float16 *)numbers;
}

static void attention_prepare(void) {
    _Float16 *queries = random_halves(), *keys = random_halves(), *values = random_halves();
    launch("attention", plane(LENGTH / TILE * GROUP, HEADS, GROUP, 1), "bbbbi",
           output(COUNT, F32, 1e-5), queries, keys, values, LENGTH);
}

static void widen_tile(float *to, const _Float16 *from) {
    for (int i = 0; i < TILE * HEAD_SIZE; i += 8)
        _mm256_storeu_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from + i))));
}

// Adds a times b to c. The rows of b and c have an element for each query.
static inline void multiply(float (*c)[TILE], int rows, const float *a, int row_step, int k_step,
                            float (*b)[TILE], int depth) {
    enum { SUMS = 8, ROWS = SUMS / VECTORS };
    for (int top = 0; top < rows; top += ROWS) {
        floats sums[SUMS] = {0};
        for (int k = 0; k < depth; k++) {
            UNROLLED
            for (int i = 0; i < SUMS; i++)
                sums[i] +=
                    a[(top + i / VECTORS) * row_step + k * k_step] * ((floats *)b[k])[i % VECTORS];
        }
        UNROLLED
        for (int i = 0; i < SUMS; i++)
            ((floats *)c[top + i / VECTORS])[i % VECTORS] += sums[i];
    }
}

static void attention_native(void *out, void *const *in) {
    const _Float16(*queries)[HEAD_SIZE] = in[0], (*keys)[HEAD_SIZE] = in[1],
          (*values)[HEAD_SIZE] = in[2];
    PARALLEL
    for (int first = 0; first < HEADS * LENGTH; first += TILE) {
        _Alignas(64) float tile[TILE * HEAD_SIZE], q[HEAD_SIZE][TILE], sums[HEAD_SIZE][TILE] = {0};
        float top[TILE], total[TILE] = {0};
        widen_tile(tile, queries[first]);
        for (int i = 0; i < TILE; i++) {
            top[i] = -1e30f;
            for (int d = 0; d < HEAD_SIZE; d++)
                q[d][i] = tile[i * HEAD_SIZE + d] / sqrtf(HEAD_SIZE);
        }
        for (int head = first / LENGTH * LENGTH, at = head; at < head + LENGTH; at += TILE) {
            _Alignas(64) float scores[TILE][TILE] = {0}, fade[TILE];
            widen_tile(tile, keys[at]);
            multiply(scores, TILE, tile, HEAD_SIZE, 1, q, HEAD_SIZE);
            memcpy(fade, top, sizeof top);
            for (int key = 0; key < TILE; key++)
                for (int i = 0; i < TILE; i++)
                    top[i] = fmaxf(top[i], scores[key][i]);
            // The library takes a slow path for results that underflow.
            for (int i = 0; i < TILE; i++)
                total[i] *= fade[i] = expf(fmaxf(fade[i] - top[i], -80));
            for (int key = 0; key < TILE; key++)
                for (int i = 0; i < TILE; i++)
                    total[i] += scores[key][i] = expf(scores[key][i] - top[i]);
            for (int d = 0; d < HEAD_SIZE; d++)
                for (int i = 0; i < TILE; i++)
                    sums[d][i] *= fade[i];
            widen_tile(tile, values[at]);
            multiply(sums, HEAD_SIZE, tile, 1, HEAD_SIZE, scores, TILE);
        }
        for (int i = 0; i < TILE; i++)
            for (int d = 0; d < HEAD_SIZE; d++)
                ((float *)out)[(first + i) * HEAD_SIZE + d] = sums[d][i] / total[i];
    }
}

static void attention_reference(double *want, void *const *in) {
    static double numbers[3][HEADS * LENGTH][HEAD_SIZE];
    for (int i = 0; i < 3 * COUNT; i++)
        ((double *)numbers)[i] = (float)((_Float16 *)in[i / COUNT])[i % COUNT];
    memset(want, 0, COUNT * sizeof *want);
#pragma omp parallel for
    for (int query = 0; query < HEADS * LENGTH; query++) {
        double total = 0, *sums = want + query * HEAD_SIZE;
        for (int head = query / LENGTH * LENGTH, key = head; key < head + LENGTH; key++) {
            double score = 0;
            for (int d = 0; d < HEAD_SIZE; d++)
                score += numbers[0][query][d] * numbers[1][key][d];
            double weight = exp(score / sqrt(HEAD_SIZE));
            total += weight;
            for (int d = 0; d < HEAD_SIZE; d++)
                sums[d] += weight * numbers[2][key][d];
        }
        for (int d = 0; d < HEAD_SIZE; d++)
            sums[d] /= total;
    }
}

const workload attention_workloads[] = {
    {"attention", attention_prepare, attention_native, attention_reference},
    {0},
};
