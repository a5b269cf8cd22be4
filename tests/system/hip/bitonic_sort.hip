// A sorting network in shared memory, with the largest workgroup.
#include "check.h"

__global__ void sort(unsigned *keys) {
    __shared__ unsigned s[1024];
    unsigned i = threadIdx.x;
    s[i] = keys[global_id()];
    for (unsigned run = 2; run <= 1024; run *= 2)
        for (unsigned gap = run / 2; gap; gap /= 2) {
            __syncthreads();
            unsigned other = i ^ gap;
            if (other > i && (s[i] > s[other]) == !(i & run)) {
                unsigned held = s[i];
                s[i] = s[other];
                s[other] = held;
            }
        }
    __syncthreads();
    keys[global_id()] = s[i];
}

int main() {
    auto keys = random_words(3 * 1024);
    Buffer<unsigned> buffer(keys);
    sort<<<3, 1024>>>(buffer.data);
    for (auto run = keys.begin(); run != keys.end(); run += 1024)
        std::sort(run, run + 1024);
    expect("keys", buffer.read(), keys);
    return finish();
}
