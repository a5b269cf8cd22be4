// Correct kernels of many shapes, in which every barrier is needed and every instruction runs.
#include <hip/hip_runtime.h>

#define SHAPE(name) extern "C" __global__ void name(const float *in, float *out, unsigned count)
#define ITEM threadIdx.x
#define ID (blockIdx.x * 256 + threadIdx.x)

SHAPE(axpy) {
    out[ID] += 2 * in[ID] + count;
}

SHAPE(gather) {
    unsigned first = unsigned(in[ID]) % 1024, second = unsigned(in[first]) % 1024;
    out[ID] = in[second] * in[first + 1];
}

SHAPE(filter) {
    float sum = 0;
#pragma unroll
    for (unsigned i = 0; i < 9; i++)
        sum = sum * 0.5f + in[ID + 70 * i];
    out[ID] = sum;
}

SHAPE(weights) {
    float sum = 0;
#pragma unroll 1
    for (unsigned i = 0; i < count; i++)
        sum += in[i] * in[ID + 256 * i];
    out[ID] = sum;
}

SHAPE(tree_sum) {
    __shared__ float sums[256];
    sums[ITEM] = in[ID];
#pragma unroll
    for (unsigned stride = 128; stride >= 64; stride /= 2) {
        __syncthreads();
        if (ITEM < stride)
            sums[ITEM] += sums[ITEM + stride];
    }
    __syncthreads();
    out[ID] = sums[ITEM % 64];
}

SHAPE(scan) {
    __shared__ float sums[2][256];
    sums[0][ITEM] = in[ID];
#pragma unroll
    for (unsigned step = 0; step < 8; step++) {
        __syncthreads();
        const float *from = sums[step % 2];
        sums[1 - step % 2][ITEM] =
            from[ITEM] + (ITEM >= 1U << step ? from[ITEM - (1U << step)] : 0);
    }
    out[ID] = sums[0][ITEM];
}

SHAPE(transpose) {
    __shared__ float tile[16][17];
    tile[ITEM / 16][ITEM % 16] = in[ID];
    __syncthreads();
    out[ID] = tile[ITEM % 16][ITEM / 16];
}

SHAPE(matmul) {
    __shared__ float a[16][16], b[16][16];
    float sum = 0;
#pragma unroll 1
    for (unsigned tile = 0; tile < count; tile++) {
        a[ITEM / 16][ITEM % 16] = in[256 * tile + ITEM];
        b[ITEM / 16][ITEM % 16] = in[1024 + 256 * tile + ITEM];
        __syncthreads();
        for (unsigned k = 0; k < 16; k++)
            sum += a[ITEM / 16][k] * b[k][ITEM % 16];
        __syncthreads();
    }
    out[ID] = sum;
}

SHAPE(histogram) {
    __shared__ unsigned bins[256];
    bins[ITEM] = 0;
    __syncthreads();
    atomicAdd(&bins[(unsigned(in[ID]) * 37) % 256], 1);
    __syncthreads();
    out[ID] = float(bins[ITEM]);
}

SHAPE(diffusion) {
    __shared__ float cells[258];
    float value = in[ID];
    if (ITEM < 2)
        cells[257 * ITEM] = 0;
#pragma unroll
    for (unsigned step = 0; step < 4; step++) {
        if (step)
            __syncthreads();
        cells[ITEM + 1] = value;
        __syncthreads();
        value += 0.25f * (cells[ITEM] + cells[ITEM + 2]);
    }
    out[ID] = value;
}

SHAPE(butterfly) {
    float value = in[ID];
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2)
        value += __shfl_xor(value, distance);
    out[ID] = value;
}

SHAPE(exchange_sort) {
    __shared__ float keys[256];
    float key = in[ID];
#pragma unroll
    for (unsigned distance = 192; distance >= 64; distance -= 64) {
        if (distance < 192)
            __syncthreads();
        keys[ITEM] = key;
        __syncthreads();
        key =
            ITEM & distance ? fmaxf(key, keys[ITEM ^ distance]) : fminf(key, keys[ITEM ^ distance]);
    }
    out[ID] = key;
}

SHAPE(bodies) {
    __shared__ float2 tile[256];
    float pull = 0, x = in[ID];
#pragma unroll 1
    for (unsigned round = 0; round < count; round++) {
        tile[ITEM] = reinterpret_cast<const float2 *>(in)[256 * round + ITEM];
        __syncthreads();
#pragma unroll 4
        for (unsigned i = 0; i < 256; i++)
            pull += tile[i].y / (1 + fabsf(tile[i].x - x));
        __syncthreads();
    }
    out[ID] = pull;
}

SHAPE(through_global) {
    out[ID] = in[ID];
    __syncthreads();
    float other = out[ID ^ 128];
    __syncthreads();
    out[ID] = other + 1;
}
