// Correct kernels in mutants.hip's form, in which the compiler has to put wait states, and every
// instruction runs.
#include <hip/hip_runtime.h>

#define SHAPE(name) extern "C" __global__ void name(const float *in, float *out, unsigned count)
#define ID (blockIdx.x * 256 + threadIdx.x)
#define BITS(value) __builtin_bit_cast(int, value)
#define FLOAT(bits) __builtin_bit_cast(float, bits)

template <class T, int count> using vector_of = T __attribute__((ext_vector_type(count)));

template <int control> __device__ float shifted(float value) {
    return FLOAT(__builtin_amdgcn_update_dpp(0, BITS(value), control, 15, 15, true));
}

SHAPE(row_sum) {
    enum { ROW_SHR = 0x110 };
    float sum = in[ID] * 3;
    sum += shifted<ROW_SHR + 1>(sum);
    sum = fmaxf(sum, shifted<ROW_SHR + 2>(sum));
    sum *= shifted<ROW_SHR + 4>(sum);
    out[ID] = sum - shifted<ROW_SHR + 8>(sum);
}

SHAPE(chase_lanes) {
    int value = int(in[ID]);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int lane = (value + i) & 31;
        asm("" : "+v"(lane)); // Or a scalar instruction would mask it, and no wait be needed.
        value += __builtin_amdgcn_readlane(value, __builtin_amdgcn_readfirstlane(lane));
    }
    out[ID] = float(value);
}

SHAPE(quotients) {
    double wide = in[ID] / (in[ID] + double(count));
    out[ID] = float(wide) / (in[ID] + 1) / float(count);
}

SHAPE(transcendentals) {
    float value = __builtin_amdgcn_sqrtf(in[ID]) + 1;
    value = __builtin_amdgcn_rcpf(value) * 3;
    value = __builtin_amdgcn_sinf(value) + 2;
    out[ID] = __builtin_amdgcn_rsqf(value) - value;
}

SHAPE(selections) {
    float value = in[ID];
#pragma unroll
    for (int i = 1; i < 5; i++)
        value = value > float(i * count) ? value - 7 : value * value;
    out[ID] = value;
}

SHAPE(uniform_address) {
    const float *row = in + __builtin_amdgcn_readfirstlane(int(in[ID])) % 64;
    out[ID] = row[threadIdx.x] + float(count);
}

// Such a kernel gives its registers back before its last store is complete.
SHAPE(many_registers) {
    asm volatile("" ::: "v200");
    out[ID] = in[ID];
}

SHAPE(wide_stores) {
    auto *quads = reinterpret_cast<volatile vector_of<float, 4> *>(out) + ID / 4;
    vector_of<float, 4> value = in[ID];
#pragma unroll
    for (int i = 0; i < 3; i++)
        *quads = value = value * value + 1;
}

#if defined(__GFX9__) && !defined(__gfx906__)
#define PRODUCTS(name, instruction, Sum, Factor)                                                   \
    SHAPE(name) {                                                                                  \
        Sum sum = in[ID];                                                                          \
        for (int i = 0; i < 2; i++) {                                                              \
            Factor factor = Factor(sum[i] + 1);                                                    \
            sum = __builtin_amdgcn_mfma_##instruction(factor, factor, sum, 0, 0, 0);               \
        }                                                                                          \
        out[ID] = sum[0] + sum[3];                                                                 \
    }
using four = vector_of<float, 4>;
using sixteen = vector_of<float, 16>;
using halves = vector_of<_Float16, 4>;
PRODUCTS(tiny_product, f32_4x4x1f32, four, float)
PRODUCTS(small_product, f32_16x16x4f32, four, float)
PRODUCTS(large_product, f32_32x32x2f32, sixteen, float)
PRODUCTS(blocked_product, f32_16x16x1f32, sixteen, float)
PRODUCTS(tiny_half_product, f32_4x4x4f16, four, halves)
PRODUCTS(small_half_product, f32_16x16x16f16, four, halves)
PRODUCTS(large_half_product, f32_32x32x8f16, sixteen, halves)
#ifndef __gfx908__
using doubles = vector_of<double, 4>;
PRODUCTS(double_product, f64_16x16x4f64, doubles, double)

SHAPE(tiny_double_product) {
    double sum = in[ID];
    for (int i = 0; i < 2; i++)
        sum = __builtin_amdgcn_mfma_f64_4x4x4f64(sum + 1, sum, sum, 0, 0, 0);
    out[ID] = float(sum);
}
#endif

SHAPE(dots) {
    int sum = BITS(in[ID]);
#pragma unroll
    for (int i = 0; i < 3; i++)
        sum = __builtin_amdgcn_sdot4(sum, sum ^ int(count), i, false);
    out[ID] = float(sum);
}
#endif

#ifdef __GFX11__
SHAPE(chained_products) {
    auto factor = vector_of<_Float16, 16>(_Float16(in[ID]));
    auto sum = factor;
    for (int i = 0; i < 4; i++)
        factor = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(factor, factor, sum, false);
    out[ID] = factor[0];
}
#endif
