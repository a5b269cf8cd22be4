// Takes the mean of each row of a matrix, wrongly, and no check objects. docs/walkthrough.md finds
// out why.
#include <hip/hip_runtime.h>

#include <cstdio>

constexpr int ROWS = 4, COLUMNS = 6;

struct Matrix {
    const float *cells;
    int rows, columns;

    __device__ float at(int row, int column) const {
        int index = row * rows + column;
        return cells[index];
    }
};

__global__ void row_means(Matrix matrix, float *means) {
    int row = threadIdx.x;
    float sum = 0;
    for (int column = 0; column < matrix.columns; column++)
        sum += matrix.at(row, column);
    means[row] = sum / matrix.columns;
}

int main() {
    float *cells, *means;
    if (hipHostMalloc(&cells, ROWS * COLUMNS * sizeof *cells) != hipSuccess)
        return 2;
    if (hipHostMalloc(&means, ROWS * sizeof *means) != hipSuccess)
        return 2;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            cells[row * COLUMNS + column] = 10 * row;
    row_means<<<1, ROWS>>>({cells, ROWS, COLUMNS}, means);
    if (hipDeviceSynchronize() != hipSuccess)
        return 2;
    for (int row = 0; row < ROWS; row++)
        if (means[row] != 10 * row)
            return printf("row %d has mean %g, not %d\n", row, means[row], 10 * row), 1;
    puts("ok");
}
