// A sparse matrix times a vector: rows of uneven length, and addresses with no pattern.
#include "check.h"

BOTH float row_product(unsigned row, const unsigned *starts, const unsigned *columns,
                       const float *x) {
    float sum = 0;
    for (unsigned i = starts[row]; i < starts[row + 1]; i++)
        sum += x[columns[i] % 300000] * (i % 7);
    return sum;
}

__global__ void multiply(float *y, const unsigned *starts, const unsigned *columns,
                         const float *x) {
    y[global_id() * 77 % 2048] = row_product(global_id(), starts, columns, x);
}

int main() {
    unsigned entries = 0;
    auto starts = tabulate(2049, [&](unsigned i) { return entries += mix(i) % 5 * (mix(~i) % 9); });
    auto columns = random_words(entries);
    auto x = random_reals<float>(300000, -1, 1);
    Buffer<unsigned> on_starts(starts), on_columns(columns);
    Buffer<float> on_x(x), y(2048);
    multiply<<<8, 256>>>(y.data, on_starts.data, on_columns.data, on_x.data);
    std::vector<float> want(2048);
    for (unsigned row = 0; row < 2048; row++)
        want[row * 77 % 2048] = row_product(row, starts.data(), columns.data(), x.data());
    expect("product", y.read(), want);
    return finish();
}
