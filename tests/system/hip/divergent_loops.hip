// Loops that each lane leaves at its own time, by break, continue and return.
#include "check.h"

BOTH unsigned mandelbrot(unsigned pixel) {
    float cx = pixel % 64 / 24.0f - 2, cy = (pixel >> 6) / 16.0f - 1, x = 0, y = 0;
    for (unsigned n = 0; n < 100; n++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        if (x * x + y * y > 4)
            return n;
    }
    return 100;
}

BOTH unsigned collatz(uint64_t n) {
    unsigned steps = 0;
    for (; n > 1; steps++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    return steps;
}

BOTH unsigned nested(unsigned seed) {
    unsigned total = 0;
    for (unsigned i = 0; i < seed % 9; i++) {
        if (mix(seed + i) % 3 == 0)
            continue;
        for (unsigned j = i; j < 12; j++) {
            total += mix(total + j) % 16;
            if (total % 11 == 0)
                break;
            if (total % 37 == 5)
                return ~total;
        }
    }
    return total;
}

int main() {
    agree("mandelbrot", 64 * 32, [](unsigned i) { return mandelbrot(i); });
    agree("collatz", 1000, [](unsigned i) { return collatz(i); });
    agree("nested", 1000, [](unsigned i) { return nested(mix(i)); });
    return finish();
}
