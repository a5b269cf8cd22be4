// Real calls with a stack, to a depth that differs between lanes.
#include "check.h"

#define CALLED __host__ __device__ __attribute__((noinline))

CALLED unsigned fibonacci(unsigned n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

CALLED unsigned descend(unsigned depth, unsigned *parent);

CALLED unsigned branch(unsigned depth, unsigned *parent) {
    *parent += depth;
    return depth ? descend(depth - 1, parent) * 3 : *parent;
}

CALLED unsigned descend(unsigned depth, unsigned *parent) {
    unsigned local = mix(*parent);
    unsigned below = branch(depth, &local);
    return below ^ local;
}

int main() {
    agree("fibonacci", 300, [](unsigned i) { return fibonacci(i % 11); });
    agree("mutual", 300, [](unsigned i) { return descend(i % 5, &i); });
    return finish();
}
