// One flat access whose lanes point at global, shared and private memory.
#include "check.h"

__host__ __device__ __attribute__((noinline)) unsigned bump(unsigned *somewhere, unsigned by) {
    return *somewhere += by;
}

BOTH unsigned visit(unsigned i, unsigned *global, unsigned *shared) {
    unsigned own = *global + 1;
    *shared = *global + 2;
    for (unsigned round = 0; round < 5; round++) {
        unsigned choice = mix(i + round) % 3;
        bump(choice == 0 ? global : choice == 1 ? shared : &own, round + i);
    }
    return *global * 3 + *shared * 5 + own * 7;
}

__global__ void visit_all(unsigned *values) {
    __shared__ unsigned slots[192];
    unsigned i = global_id();
    values[i] = visit(i, &values[i], &slots[threadIdx.x]);
}

int main() {
    auto values = random_words(192 * 3);
    Buffer<unsigned> buffer(values);
    visit_all<<<3, 192>>>(buffer.data);
    expect("values", buffer.read(), tabulate(values.size(), [&](unsigned i) {
               unsigned slot;
               return visit(i, &values[i], &slot);
           }));
    return finish();
}
