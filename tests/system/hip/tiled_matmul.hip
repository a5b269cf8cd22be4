// A matrix product through shared tiles, with sizes that leave ragged edges.
#include "check.h"

constexpr unsigned tile = 16, rows = 45, columns = 70, depth = 53;

__global__ void multiply(float *c, const float *a, const float *b) {
    __shared__ float a_tile[tile][tile], b_tile[tile][tile + 1];
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
    float sum = 0;
    for (unsigned base = 0; base < depth; base += tile) {
        a_tile[y][x] = row < rows && base + x < depth ? a[row * depth + base + x] : 0;
        b_tile[y][x] = column < columns && base + y < depth ? b[(base + y) * columns + column] : 0;
        __syncthreads();
        for (unsigned k = 0; k < tile; k++)
            sum = fmaf(a_tile[y][k], b_tile[k][x], sum);
        __syncthreads();
    }
    if (row < rows && column < columns)
        c[row * columns + column] = sum;
}

int main() {
    auto a = random_reals<float>(rows * depth, -1, 1, 1);
    auto b = random_reals<float>(depth * columns, -1, 1, 2);
    Buffer<float> on_a(a), on_b(b), c(rows * columns);
    dim3 grid(blocks_for(columns, tile), blocks_for(rows, tile));
    multiply<<<grid, dim3(tile, tile)>>>(c.data, on_a.data, on_b.data);
    expect("product", c.read(), tabulate(c.count, [&](unsigned i) {
               float sum = 0;
               for (unsigned k = 0; k < depth; k++)
                   sum = fmaf(a[i / columns * depth + k], b[k * columns + i % columns], sum);
               return sum;
           }));
    return finish();
}
