// Ids in three dimensions, with workgroups that do not fill their last wave.
#include "check.h"

BOTH unsigned label(dim3 thread, dim3 block) {
    return mix(thread.x | thread.y << 10 | thread.z << 20) + block.x + 1000 * block.y +
           1000000 * block.z;
}

__global__ void identify(unsigned *out) {
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    // Adding shows a lane that ran twice.
    atomicAdd(&out[block * blockDim.x * blockDim.y * blockDim.z + thread],
              label(dim3(threadIdx.x, threadIdx.y, threadIdx.z),
                    dim3(blockIdx.x, blockIdx.y, blockIdx.z)));
}

dim3 position(unsigned i, dim3 size) {
    return dim3(i % size.x, i / size.x % size.y, i / size.x / size.y);
}

int main() {
    const dim3 shapes[][2] = {{1, 1},           {3, 65},
                              {2, 1024},        {{3, 4, 5}, {7, 3, 5}},
                              {5000, 3},        {{1, 9, 1}, {1, 100, 1}},
                              {{1, 1, 70}, 33}, {{2, 2, 2}, {2, 8, 64}}};
    for (auto [grid, block] : shapes) {
        unsigned threads = block.x * block.y * block.z, count = grid.x * grid.y * grid.z * threads;
        std::vector<unsigned> want(count + 64);
        for (unsigned i = 0; i < count; i++)
            want[i] = label(position(i % threads, block), position(i / threads, grid));
        Buffer<unsigned> out(want.size());
        identify<<<grid, block>>>(out.data);
        expect("ids", out.read(), want);
    }
    return finish();
}
