// An ordinary HIP program: a tiled matrix product, checked against the host.
//
//     hipcc -O3 --offload-arch=gfx90a matmul.hip -o matmul
//     wavejit -- ./matmul
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int n = 512, tile = 16;

__global__ void multiply(float *c, const float *a, const float *b) {
    __shared__ float a_tile[tile][tile], b_tile[tile][tile];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
    float sum = 0;
    for (int base = 0; base < n; base += tile) {
        a_tile[y][x] = a[row * n + base + x];
        b_tile[y][x] = b[(base + y) * n + column];
        __syncthreads();
        for (int k = 0; k < tile; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

static void check(hipError_t status) {
    if (status != hipSuccess) {
        fprintf(stderr, "HIP failed: %s\n", hipGetErrorString(status));
        exit(EXIT_FAILURE);
    }
}

static float *upload(const std::vector<float> &matrix) {
    float *device;
    check(hipMalloc(&device, matrix.size() * sizeof(float)));
    check(hipMemcpy(device, matrix.data(), matrix.size() * sizeof(float), hipMemcpyHostToDevice));
    return device;
}

int main() {
    hipDeviceProp_t gpu;
    check(hipGetDeviceProperties(&gpu, 0));
    printf("GPU: %s (%s), %d compute units\n", gpu.name, gpu.gcnArchName, gpu.multiProcessorCount);

    // Small whole numbers, so that both sides are exact.
    std::vector<float> a(n * n), b(n * n), c(n * n), expected(n * n);
    for (int i = 0; i < n * n; i++) {
        a[i] = rand() % 19 - 9;
        b[i] = rand() % 19 - 9;
    }
    for (int row = 0; row < n; row++)
        for (int k = 0; k < n; k++)
            for (int column = 0; column < n; column++)
                expected[row * n + column] += a[row * n + k] * b[k * n + column];

    float *product = upload(c);
    multiply<<<dim3(n / tile, n / tile), dim3(tile, tile)>>>(product, upload(a), upload(b));
    check(hipGetLastError());
    check(hipMemcpy(c.data(), product, c.size() * sizeof(float), hipMemcpyDeviceToHost));

    bool right = c == expected;
    printf("The %d x %d product %s the host's.\n", n, n, right ? "matches" : "DIFFERS from");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
