// Accesses of each width at every byte offset, in global and shared memory, across pages.
#include "check.h"

template <class T> struct __attribute__((packed)) Loose {
    T value;
};

BOTH void scramble(uint8_t *at) {
    auto &byte = *reinterpret_cast<int8_t *>(at);
    auto &half = *reinterpret_cast<Loose<int16_t> *>(at + 1);
    auto &word = *reinterpret_cast<Loose<uint32_t> *>(at + 3);
    auto &wide = *reinterpret_cast<Loose<uint64_t> *>(at + 7);
    wide.value = wide.value * 3 + word.value;
    word.value += half.value;
    half.value ^= byte;
    byte = wide.value >> 40;
}

__global__ void scramble_twice(uint8_t *bytes) {
    __shared__ uint8_t staged[256 * 17];
    uint8_t *mine = bytes + global_id() * 17, *slot = staged + threadIdx.x * 17;
    scramble(mine);
    for (int i = 0; i < 17; i++)
        slot[i] = mine[i];
    __syncthreads();
    scramble(slot);
    __syncthreads();
    for (int i = 0; i < 17; i++)
        mine[i] = slot[i];
}

int main() {
    auto bytes = tabulate(1024 * 17, [](unsigned i) { return uint8_t(mix(i)); });
    Buffer<uint8_t> buffer(bytes);
    scramble_twice<<<4, 256>>>(buffer.data);
    for (unsigned i = 0; i < 2 * 1024; i++)
        scramble(&bytes[i / 2 * 17]);
    expect("bytes", buffer.read(), bytes);
    return finish();
}
