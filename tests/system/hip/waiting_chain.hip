// Each workgroup spins, without sleeping, on the one launched after it, so all must be resident.
// wavejit: --threads 1
#include "check.h"

__global__ void pass_back(unsigned *links) {
    if (threadIdx.x != 0)
        return;
    unsigned value;
    while (!(value = __atomic_load_n(&links[blockIdx.x + 1], __ATOMIC_ACQUIRE))) {
    }
    __atomic_store_n(&links[blockIdx.x], mix(value) | 1, __ATOMIC_RELEASE);
}

int main() {
    unsigned blocks = 2 * properties().multiProcessorCount;
    std::vector<unsigned> links(blocks + 1);
    links[blocks] = 1;
    Buffer<unsigned> buffer(links);
    pass_back<<<blocks, 64>>>(buffer.data);
    for (unsigned i = blocks; i-- > 0;)
        links[i] = mix(links[i + 1]) | 1;
    expect("links", buffer.read(), links);
    return finish();
}
