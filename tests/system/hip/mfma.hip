// Matrix instructions. Small whole numbers keep every sum exact, whatever its order.
// targets: gfx908 gfx90a gfx942 gfx950
#include "check.h"

template <class T, int n> using Vector = T __attribute__((ext_vector_type(n)));

BOTH int a_at(unsigned row, unsigned k) {
    return mix(row * 64 + k) % 15 - 7;
}
BOTH int b_at(unsigned k, unsigned column) {
    return mix(~(column * 64 + k)) % 15 - 7;
}
BOTH int c_at(unsigned row, unsigned column) {
    return row * 3 - column;
}

// A lane holds `depth` consecutive k of one row of A and of one column of B. It holds one column
// of the result, in runs of `run` rows that alternate between the groups of lanes.
template <unsigned size, class In, unsigned depth, class Out, unsigned run, class Multiply>
__global__ void product(int *out, Multiply multiply) {
    constexpr unsigned groups = 64 / size, held = size / groups;
    unsigned index = threadIdx.x % size, group = threadIdx.x / size;
    auto row = [&](unsigned i) { return (i / run * groups + group) * run + i % run; };
    Vector<In, depth> a, b;
    Out c[held]; // Not a vector: at -O0, LLVM 15 stores half of a double at a variable index.
    for (unsigned k = 0; k < depth; k++) {
        a[k] = a_at(index, group * depth + k);
        b[k] = b_at(group * depth + k, index);
    }
    for (unsigned i = 0; i < held; i++)
        c[i] = c_at(row(i), index);
    Vector<Out, held> sums;
    __builtin_memcpy(&sums, c, sizeof c);
    sums = multiply(a, b, multiply(a, b, sums));
    for (unsigned i = 0; i < held; i++)
        out[row(i) * size + index] = sums[i];
}

template <unsigned size, class In, unsigned depth, class Out, unsigned run = 4, class Multiply>
void check(const char *name, Multiply multiply) {
    Buffer<int> out(size * size);
    product<size, In, depth, Out, run><<<1, 64>>>(out.data, multiply);
    expect(name, out.read(), tabulate(size * size, [](unsigned i) {
               int sum = c_at(i / size, i % size);
               for (unsigned k = 0; k < depth * 64 / size; k++)
                   sum += 2 * a_at(i / size, k) * b_at(k, i % size);
               return sum;
           }));
}

#define MFMA(shape, operand)                                                                       \
    #shape, [] __device__(auto a, auto b, auto c) {                                                \
        return __builtin_amdgcn_mfma_##shape(operand(a), operand(b), c, 0, 0, 0);                  \
    }
#define SCALAR(v) v[0]

int main() {
    check<16, float, 1, float>(MFMA(f32_16x16x4f32, SCALAR));
    check<32, float, 1, float>(MFMA(f32_32x32x2f32, SCALAR));
    check<16, _Float16, 4, float>(MFMA(f32_16x16x16f16, ));
    check<32, _Float16, 4, float>(MFMA(f32_32x32x8f16, ));
    // A builtin that the target lacks is an error only in the device pass.
    const hipDeviceProp_t gpu = properties();
    const char *target = gpu.gcnArchName;
    if (!strncmp(target, "gfx90", 5))
        check<16, int8_t, 4, int>("i32_16x16x16i8", [] __device__(auto a, auto b, auto c) {
#if defined(__gfx908__) || defined(__gfx90a__)
            c = __builtin_amdgcn_mfma_i32_16x16x16i8(bits_as<int>(a), bits_as<int>(b), c, 0, 0, 0);
#endif
            return c;
        });
    if (strncmp(target, "gfx908", 6) != 0)
        check<16, double, 1, double, 1>("f64_16x16x4f64", [] __device__(auto a, auto b, auto c) {
#ifndef __gfx908__
            c = __builtin_amdgcn_mfma_f64_16x16x4f64(a[0], b[0], c, 0, 0, 0);
#endif
            return c;
        });
    return finish();
}
