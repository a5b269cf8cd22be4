// The benchmark's kernels, for waves of 32 and of 64. Launches do not depend on the wave's size.
#include <hip/hip_runtime.h>

#include "shapes.h"

#define KERNEL extern "C" __global__ __launch_bounds__(GROUP) void

#ifdef __GFX9__
constexpr int WAVE = 64;
#else
constexpr int WAVE = 32;
#endif

__device__ inline int global_id() {
    return blockIdx.x * GROUP + threadIdx.x;
}

struct Sum {
    __device__ float operator()(float a, float b) const {
        return a + b;
    }
};

struct Max {
    __device__ float operator()(float a, float b) const {
        return fmaxf(a, b);
    }
};

template <int WIDTH, class Combine> __device__ float reduce_lanes(float value, Combine combine) {
#pragma unroll
    for (int offset = WIDTH / 2; offset > 0; offset /= 2)
        value = combine(value, __shfl_xor(value, offset, WIDTH));
    return value;
}

template <int SIZE, class Combine> __device__ float reduce_group(float value, Combine combine) {
    __shared__ float of_wave[SIZE / WAVE];
    value = reduce_lanes<WAVE>(value, combine);
    if (threadIdx.x % WAVE == 0)
        of_wave[threadIdx.x / WAVE] = value;
    __syncthreads();
    value = reduce_lanes<SIZE / WAVE>(of_wave[threadIdx.x % (SIZE / WAVE)], combine);
    __syncthreads();
    return value;
}

KERNEL clear(unsigned *out) {
    out[global_id()] = 0;
}

KERNEL empty() {}

// Quantised matrices times a vector, with a workgroup for each row

__device__ inline int dot4(int a, int b, int sum) {
#ifdef __GFX9__
    return __builtin_amdgcn_sdot4(a, b, sum, false);
#else
    return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#endif
}

// Weights are aligned only to two bytes.
__device__ inline int weight_word(const void *values, int i) {
    const uint16_t *halves = static_cast<const uint16_t *>(values);
    return halves[2 * i] | halves[2 * i + 1] << 16;
}

// An item takes two words of a block's weights.
__device__ inline int dot_part(const block_q8 &weights, const block_activations &x, int part) {
    const int *words = reinterpret_cast<const int *>(x.values);
    int sum = 0;
    for (int i = 2 * part; i < 2 * part + 2; i++)
        sum = dot4(weight_word(weights.values, i), words[i], sum);
    return sum;
}

__device__ inline int dot_part(const block_q4 &weights, const block_activations &x, int part) {
    const int *words = reinterpret_cast<const int *>(x.values);
    int sum = -4 * x.sum; // Each of the two parts takes off half of the offset.
    for (int i = 2 * part; i < 2 * part + 2; i++) {
        int packed = weight_word(weights.values, i);
        sum = dot4(packed & 0x0f0f0f0f, words[i], sum);
        sum = dot4(packed >> 4 & 0x0f0f0f0f, words[i + 4], sum);
    }
    return sum;
}

template <class Block>
__device__ void matvec(float *out, const Block *matrix, const block_activations *x, int blocks) {
    constexpr int PARTS = sizeof matrix->values / 8;
    const Block *row = matrix + blockIdx.x * blocks;
    float sum = 0;
    for (int i = threadIdx.x / PARTS; i < blocks; i += ROW_GROUP / PARTS)
        sum +=
            float(row[i].scale) * float(x[i].scale) * dot_part(row[i], x[i], threadIdx.x % PARTS);
    sum = reduce_group<ROW_GROUP>(sum, Sum());
    if (threadIdx.x == 0)
        out[blockIdx.x] = sum;
}

KERNEL matvec_q8(float *out, const block_q8 *matrix, const block_activations *x, int blocks) {
    matvec(out, matrix, x, blocks);
}

KERNEL matvec_q4(float *out, const block_q4 *matrix, const block_activations *x, int blocks) {
    matvec(out, matrix, x, blocks);
}

// Softmax and norms, with a workgroup for each row

KERNEL softmax(float *__restrict__ out, const float *__restrict__ in, int width) {
    in += blockIdx.x * width, out += blockIdx.x * width;
    float top = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < width; i += GROUP)
        top = fmaxf(top, in[i]);
    top = reduce_group<GROUP>(top, Max());
    for (int i = threadIdx.x; i < width; i += GROUP)
        sum += out[i] = expf(in[i] - top);
    float scale = 1 / reduce_group<GROUP>(sum, Sum());
    for (int i = threadIdx.x; i < width; i += GROUP)
        out[i] *= scale;
}

KERNEL rms_norm(float *__restrict__ out, const float *__restrict__ in,
                const float *__restrict__ gains, int width) {
    in += blockIdx.x * width, out += blockIdx.x * width;
    float squares = 0;
    for (int i = threadIdx.x; i < width; i += GROUP)
        squares += in[i] * in[i];
    float scale = rsqrtf(reduce_group<GROUP>(squares, Sum()) / width + 1e-5f);
    for (int i = threadIdx.x; i < width; i += GROUP)
        out[i] = in[i] * scale * gains[i];
}

KERNEL layer_norm(float *__restrict__ out, const float *__restrict__ in,
                  const float *__restrict__ gains, const float *__restrict__ biases, int width) {
    in += blockIdx.x * width, out += blockIdx.x * width;
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < width; i += GROUP)
        sum += in[i];
    float mean = reduce_group<GROUP>(sum, Sum()) / width;
    for (int i = threadIdx.x; i < width; i += GROUP)
        squares += (in[i] - mean) * (in[i] - mean);
    float scale = rsqrtf(reduce_group<GROUP>(squares, Sum()) / width + 1e-5f);
    for (int i = threadIdx.x; i < width; i += GROUP)
        out[i] = (in[i] - mean) * scale * gains[i] + biases[i];
}

// Attention in halves, with float sums and an online softmax

#ifdef __HIP__
typedef _Float16 halves __attribute__((ext_vector_type(2)));
#endif

// A workgroup has a tile of one head's queries, and each 32 lanes have four of those. A lane stands
// for a key while scores are made, and then for a pair of the output's columns.
KERNEL attention(float2 *out, const halves *queries, const halves *keys, const halves *values,
                 int length) {
    constexpr int TILE = ATTENTION_TILE, PAIRS = HEAD_SIZE / 2, OWN = TILE * TILE / GROUP;
    static_assert(PAIRS == TILE);
    __shared__ halves q[TILE][PAIRS], k[TILE][PAIRS + 1], v[TILE][PAIRS];
    __shared__ float weights[TILE][TILE];
    int lane = threadIdx.x % TILE, first = threadIdx.x / TILE * OWN;
    int head = blockIdx.y * length, tile = head + blockIdx.x * TILE;
    float top[OWN], total[OWN] = {};
    float2 sums[OWN] = {};
    for (int i = 0; i < OWN; i++) {
        q[first + i][lane] = queries[(tile + first + i) * PAIRS + lane];
        top[i] = -INFINITY;
    }
    for (int start = head; start < head + length; start += TILE) {
        for (int row = first; row < first + OWN; row++) {
            k[row][lane] = keys[(start + row) * PAIRS + lane];
            v[row][lane] = values[(start + row) * PAIRS + lane];
        }
        __syncthreads();
        float scores[OWN] = {};
#pragma unroll 8
        for (int pair = 0; pair < PAIRS; pair++)
            for (int i = 0; i < OWN; i++)
                scores[i] = __builtin_amdgcn_fdot2(q[first + i][pair], k[lane][pair], scores[i], 0);
        for (int i = 0; i < OWN; i++) {
            float score = scores[i] / sqrtf(HEAD_SIZE);
            float new_top = fmaxf(top[i], reduce_lanes<TILE>(score, Max()));
            float fade = __expf(top[i] - new_top), weight = __expf(score - new_top);
            weights[first + i][lane] = weight;
            total[i] = total[i] * fade + weight;
            sums[i] *= fade;
            top[i] = new_top;
        }
        __syncthreads();
#pragma unroll 8
        for (int key = 0; key < TILE; key++)
            for (int i = 0; i < OWN; i++)
                sums[i] += weights[first + i][key] * float2(v[key][lane].x, v[key][lane].y);
        __syncthreads();
    }
    for (int i = 0; i < OWN; i++)
        out[(tile + first + i) * PAIRS + lane] = sums[i] / reduce_lanes<TILE>(total[i], Sum());
}

// Stockham's FFT of radix 4, with a workgroup for each transform

KERNEL fft(float2 *out, const float2 *in, const float2 *__restrict__ roots) {
    __shared__ float2 points[FFT_POINTS];
    int id = threadIdx.x, base = blockIdx.x * FFT_POINTS;
    float2 x[4];
    for (int r = 0; r < 4; r++)
        x[r] = in[base + id + r * GROUP];
#pragma unroll
    for (int span = 1; span < FFT_POINTS; span *= 4) {
        int k = id % span, to = 4 * (id - k) + k;
        for (int r = 1; r < 4 && span > 1; r++) {
            float2 w = roots[r * k * (GROUP / span)];
            x[r] = float2(x[r].x * w.x - x[r].y * w.y, x[r].x * w.y + x[r].y * w.x);
        }
        float2 a = x[0] + x[2], b = x[0] - x[2], c = x[1] + x[3];
        float2 d(x[1].y - x[3].y, x[3].x - x[1].x);
        x[0] = a + c, x[1] = b + d, x[2] = a - c, x[3] = b - d;
        if (span == GROUP)
            break;
        for (int r = 0; r < 4; r++)
            points[to + r * span] = x[r];
        __syncthreads();
        for (int r = 0; r < 4; r++)
            x[r] = points[id + r * GROUP];
        __syncthreads();
    }
    for (int r = 0; r < 4; r++)
        out[base + id + r * GROUP] = x[r];
}

// One stable pass of a radix sort. Counts are stored by digit, and then by tile.

KERNEL radix_count(unsigned *counts, const unsigned *keys, int shift) {
    __shared__ unsigned of_digit[DIGITS];
    of_digit[threadIdx.x] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < SORT_TILE; i += GROUP)
        atomicAdd(&of_digit[(keys[blockIdx.x * SORT_TILE + i] >> shift) % DIGITS], 1);
    __syncthreads();
    counts[threadIdx.x * gridDim.x + blockIdx.x] = of_digit[threadIdx.x];
}

// The sum over the items before this one. It adds the whole group's sum to `carry`.
__device__ unsigned scan_group(unsigned value, unsigned &carry) {
    __shared__ unsigned of_wave[GROUP / WAVE];
    unsigned lane = threadIdx.x % WAVE, wave = threadIdx.x / WAVE, sum = value;
#pragma unroll
    for (unsigned offset = 1; offset < WAVE; offset *= 2) {
        unsigned before = __shfl_up(sum, offset);
        sum += lane >= offset ? before : 0;
    }
    if (lane == WAVE - 1)
        of_wave[wave] = sum;
    __syncthreads();
    sum += carry - value;
    for (unsigned i = 0; i < GROUP / WAVE; i++) {
        sum += i < wave ? of_wave[i] : 0;
        carry += of_wave[i];
    }
    __syncthreads();
    return sum;
}

// A workgroup for each digit. The tiles are a multiple of GROUP.
KERNEL radix_scan(unsigned *counts, unsigned *totals, int tiles) {
    unsigned *row = counts + blockIdx.x * tiles, total = 0;
    for (int i = threadIdx.x; i < tiles; i += GROUP)
        row[i] = scan_group(row[i], total);
    if (threadIdx.x == 0)
        totals[blockIdx.x] = total;
}

// Each wave ranks a run of the tile's keys. Ballots find the lanes that have the same digit.
KERNEL radix_scatter(unsigned *out, const unsigned *in, const unsigned *counts,
                     const unsigned *totals, int shift) {
    __shared__ unsigned starts[GROUP / WAVE][DIGITS];
    unsigned id = threadIdx.x, lane = id % WAVE, wave = id / WAVE, all = 0;
    for (auto &of_wave : starts)
        of_wave[id] = 0;
    unsigned start = scan_group(totals[id], all) + counts[id * gridDim.x + blockIdx.x];
    unsigned keys[KEYS_PER_ITEM], ranks[KEYS_PER_ITEM];
#pragma unroll
    for (int i = 0; i < KEYS_PER_ITEM; i++) {
        keys[i] = in[blockIdx.x * SORT_TILE + (wave * KEYS_PER_ITEM + i) * WAVE + lane];
        unsigned digit = (keys[i] >> shift) % DIGITS, earlier = 0;
        unsigned long long peers = __ballot(true);
        for (unsigned bit = 1; bit < DIGITS; bit *= 2) {
            unsigned long long set = __ballot(digit & bit);
            peers &= digit & bit ? set : ~set;
        }
        unsigned rank = __popcll(peers & ((1ull << lane) - 1));
        if (rank == 0)
            earlier = atomicAdd(&starts[wave][digit], __popcll(peers));
        ranks[i] = __shfl(earlier, __ffsll(peers) - 1) + rank;
    }
    __syncthreads();
    for (auto &of_wave : starts) {
        unsigned count = of_wave[id];
        of_wave[id] = start;
        start += count;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < KEYS_PER_ITEM; i++)
        out[starts[wave][(keys[i] >> shift) % DIGITS] + ranks[i]] = keys[i];
}

// Neighbour lists and Lennard-Jones forces, with an item for each atom

__device__ inline int cell_near(float4 atom, int dx, int dy, int dz) {
    auto along = [](float x, int step) {
        int cell = int(x / CELL_SIDE) + step;
        return cell < 0 ? CELLS_ACROSS - 1 : cell == CELLS_ACROSS ? 0 : cell;
    };
    return (along(atom.z, dz) * CELLS_ACROSS + along(atom.y, dy)) * CELLS_ACROSS +
           along(atom.x, dx);
}

// To the nearest image, with the squared distance in w.
__device__ inline float4 separation(float4 a, float4 b) {
    auto wrap = [](float d) { return d - BOX * rintf(d * (1.0f / BOX)); };
    float x = wrap(a.x - b.x), y = wrap(a.y - b.y), z = wrap(a.z - b.z);
    return float4(x, y, z, x * x + y * y + z * z);
}

KERNEL fill_cells(int *cells, int *cell_sizes, const float4 *atoms) {
    int i = global_id(), cell = cell_near(atoms[i], 0, 0, 0);
    cells[cell * CELL_CAPACITY + atomicAdd(&cell_sizes[cell], 1)] = i;
}

KERNEL find_neighbours(int *__restrict__ lists, int *__restrict__ lengths, const int *cells,
                       const int *cell_sizes, const float4 *atoms) {
    int i = global_id(), length = 0;
    float4 self = atoms[i];
    for (int near = 0; near < 27; near++) {
        int cell = cell_near(self, near % 3 - 1, near / 3 % 3 - 1, near / 9 - 1);
        for (int slot = 0; slot < cell_sizes[cell]; slot++) {
            int j = cells[cell * CELL_CAPACITY + slot];
            if (j != i && separation(self, atoms[j]).w < CELL_SIDE * CELL_SIDE)
                lists[length++ * LIST_PITCH + i] = j;
        }
    }
    lengths[i] = length;
}

// Forces are stored by axis.
KERNEL pair_forces(float *forces, const float4 *atoms, const int *lists, const int *lengths) {
    int i = global_id();
    float4 self = atoms[i];
    float3 sum(0, 0, 0);
    for (int k = 0; k < lengths[i]; k++) {
        float4 d = separation(self, atoms[lists[k * LIST_PITCH + i]]);
        if (d.w < CUTOFF_SQUARED) {
            float inverse = 1 / d.w, second = SIGMA_SQUARED * inverse;
            float sixth = second * second * second;
            sum += 24 * inverse * sixth * (2 * sixth - 1) * float3(d.x, d.y, d.z);
        }
    }
    forces[i] = sum.x, forces[ATOMS + i] = sum.y, forces[2 * ATOMS + i] = sum.z;
}

// Atomics on global memory

KERNEL atomic_histogram(unsigned *bins, const uint16_t *in, int n) {
    for (int i = global_id(); i < n; i += gridDim.x * GROUP)
        atomicAdd(&bins[in[i]], 1);
}

KERNEL scatter_add(float *sums, const uint16_t *indices, const float *values, int n) {
    int i = global_id();
    if (i < n)
        atomicAdd(&sums[indices[i]], values[i]);
}
