// RDNA's matrix instructions. Small whole numbers keep every sum exact, whatever its order.
// targets: gfx11+
// stacks: rocm7
#include "check.h"

template <class T, int n> using Vector = T __attribute__((ext_vector_type(n)));

BOTH int a_at(unsigned row, unsigned k) {
    return mix(row * 64 + k) % 15 - 7;
}
BOTH int b_at(unsigned k, unsigned column) {
    return mix(~(column * 64 + k)) % 15 - 7;
}

// gfx11 gives both halves of a wave all depths, and alternate rows of the result. gfx12 gives each
// half of the depths and half of the rows.
template <class In, class Out> __global__ void product(int *out) {
#if defined(__GFX11__) || defined(__GFX12__)
#ifdef __GFX11__
    constexpr unsigned depth = 16, row_step = 2, half_step = 1;
#else
    constexpr unsigned depth = 8, row_step = 1, half_step = 8;
#endif
    unsigned index = threadIdx.x % 16, half = threadIdx.x / 16;
    Vector<In, depth> a, b;
    Vector<Out, 8> sums = 3;
    for (unsigned k = 0; k < depth; k++) {
        a[k] = a_at(index, (half * depth + k) % 16);
        b[k] = b_at((half * depth + k) % 16, index);
    }
    using Words = Vector<int, depth / 4>;
#ifdef __GFX11__
    if constexpr (sizeof(In) == 1)
        sums = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, bits_as<Words>(a), true,
                                                          bits_as<Words>(b), sums, false);
    else
        sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sums);
#else
    if constexpr (sizeof(In) == 1)
        sums = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, bits_as<Words>(a), true,
                                                                bits_as<Words>(b), sums, false);
    else
        sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sums);
#endif
    for (unsigned i = 0; i < 8; i++)
        out[(i * row_step + half * half_step) * 16 + index] = sums[i];
#endif
}

template <class In, class Out> void check(const char *name) {
    Buffer<int> out(256);
    product<In, Out><<<1, 32>>>(out.data);
    expect(name, out.read(), tabulate(256, [](unsigned i) {
               int sum = 3;
               for (unsigned k = 0; k < 16; k++)
                   sum += a_at(i / 16, k) * b_at(k, i % 16);
               return sum;
           }));
}

int main() {
    check<_Float16, float>("f16");
    check<int8_t, int>("i8");
    return finish();
}
