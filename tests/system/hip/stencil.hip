// Many dependent launches, each reading what the one before wrote.
#include "check.h"

constexpr unsigned width = 67, height = 41;

BOTH double diffuse(const double *field, unsigned i) {
    unsigned x = i % width, y = i / width;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1)
        return field[i];
    return 0.6 * field[i] +
           0.1 * (field[i - 1] + field[i + 1] + field[i - width] + field[i + width]);
}

__global__ void step(double *next, const double *field) {
    if (global_id() < width * height)
        next[global_id()] = diffuse(field, global_id());
}

int main() {
    auto field = random_reals<double>(width * height, 0, 100);
    Buffer<double> now(field), next(field.size());
    for (int i = 0; i < 50; i++) {
        step<<<blocks_for(field.size()), 256>>>(next.data, now.data);
        std::swap(now.data, next.data);
        field = tabulate(field.size(), [&](unsigned j) { return diffuse(field.data(), j); });
    }
    expect("field", now.read(), field);
    return finish();
}
