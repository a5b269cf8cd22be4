// Barriers that count votes, and barriers that some waves have ended before reaching.
#include "check.h"

// Unoptimised, clang 15 keeps another target's instructions in the device library's reductions.
// Clang 22 does on Radeons.
#if !defined(__OPTIMIZE__) && (__clang_major__ <= 15 || (__clang_major__ == 22 && !__GFX9__))
__device__ int count_votes(int vote) {
    __shared__ int votes;
    __syncthreads();
    votes = 0;
    __syncthreads();
    atomicAdd(&votes, !!vote);
    __syncthreads();
    return votes;
}
#define __syncthreads_count(vote) count_votes(vote)
#define __syncthreads_and(vote) (count_votes(!(vote)) == 0)
#define __syncthreads_or(vote) (count_votes(vote) != 0)
#endif

__global__ void vote(int *out, const unsigned *in) {
    unsigned value = in[global_id()];
    int count = __syncthreads_count(value & 1);
    int all = __syncthreads_and(value % 512 != 0), any = __syncthreads_or(value % 512 == 1);
    out[global_id()] = 4 * count + 2 * !!all + !!any;
}

__global__ void rotate_without_the_rest(unsigned *values) {
    __shared__ unsigned ring[128];
    if (threadIdx.x >= 128)
        return;
    unsigned value = values[threadIdx.x];
    for (int step = 0; step < 10; step++) {
        ring[threadIdx.x] = value;
        __syncthreads();
        value = ring[(threadIdx.x + 9) % 128];
        __syncthreads();
    }
    values[threadIdx.x] = value;
}

int main() {
    auto values = random_words(12 * 320);
    Buffer<unsigned> in(values);
    Buffer<int> out(values.size());
    vote<<<12, 320>>>(out.data, in.data);
    expect("votes", out.read(), tabulate(values.size(), [&](unsigned i) {
               int count = 0, all = 1, any = 0;
               for (unsigned j = i - i % 320; j < i - i % 320 + 320; j++) {
                   count += values[j] & 1;
                   all &= values[j] % 512 != 0;
                   any |= values[j] % 512 == 1;
               }
               return 4 * count + 2 * all + any;
           }));
    rotate_without_the_rest<<<1, 512>>>(in.data);
    std::rotate(values.begin(), values.begin() + 90, values.begin() + 128);
    expect("rotation", in.read(), values);
    return finish();
}
