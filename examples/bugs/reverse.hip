// A missing barrier, which a GPU hides when its waves happen to keep in step.
//
//     hipcc -O2 -g --offload-arch=gfx90a reverse.hip -o reverse
//     wavejit --check all -- ./reverse
#include <hip/hip_runtime.h>

constexpr unsigned count = 128;

__global__ void reverse(int *data) {
    __shared__ int tile[count];
    tile[threadIdx.x] = data[threadIdx.x];
    data[threadIdx.x] = tile[count - 1 - threadIdx.x];
}

int main() {
    int *data;
    if (hipMalloc(&data, count * sizeof(int)) || hipMemset(data, 0, count * sizeof(int)))
        return 2;
    reverse<<<1, count>>>(data);
    return hipDeviceSynchronize() ? 2 : 0;
}
