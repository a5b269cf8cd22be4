// What kernels.hip uses of HIP, so that nvcc can build it.
#pragma once
#include <cuda_fp16.h>

#define _Float16 __half
typedef __half2 halves;

#define __shfl(...) __shfl_sync(~0u, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0u, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0u, __VA_ARGS__)
#define __ballot(condition) __ballot_sync(~0u, condition)
#define __builtin_amdgcn_sudot4(a_is_signed, a, b_is_signed, b, sum, clamps) __dp4a(a, b, sum)

__device__ inline float __builtin_amdgcn_fdot2(halves a, halves b, float sum, bool) {
    return fmaf(a.y, b.y, fmaf(a.x, b.x, sum));
}

// HIP's vectors have constructors and arithmetic.
template <int N> struct members;
template <> struct alignas(8) members<2> {
    float x, y;
};
template <> struct members<3> {
    float x, y, z;
};
template <> struct alignas(16) members<4> {
    float x, y, z, w;
};

template <int N> struct floats : members<N> {
    floats() = default;
    template <class... T> __device__ floats(float x, T... rest) : members<N>{x, float(rest)...} {}
    __device__ float &operator[](int i) {
        return (&this->x)[i];
    }
};

#define ARITHMETIC(op, type, operand)                                                              \
    template <int N> __device__ floats<N> operator op(floats<N> a, type b) {                       \
        for (int i = 0; i < N; i++)                                                                \
            a[i] = a[i] op operand;                                                                \
        return a;                                                                                  \
    }                                                                                              \
    template <int N> __device__ void operator op##=(floats<N> &a, type b) {                        \
        a = a op b;                                                                                \
    }
ARITHMETIC(+, floats<N>, b[i])
ARITHMETIC(-, floats<N>, b[i])
ARITHMETIC(*, float, b)
ARITHMETIC(/, float, b)

template <int N> __device__ floats<N> operator*(float a, floats<N> b) {
    return b * a;
}

#define float2 floats<2>
#define float3 floats<3>
#define float4 floats<4>
