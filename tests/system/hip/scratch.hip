// Private arrays too large for registers. The second kernel makes the queue's scratch grow.
#include "check.h"

template <class T, unsigned size> BOTH uint64_t shuffle_and_sum(unsigned seed) {
    T items[size];
    for (unsigned i = 0; i < size; i++)
        items[i] = seed + i * 77;
    for (unsigned i = 0; i < 40; i++)
        items[mix(seed + i) % size] += items[mix(seed - i) % size];
    uint64_t sum = 0;
    for (unsigned i = 0; i < size; i += 1 + seed % 3)
        sum = sum * 31 + items[i];
    return sum;
}

int main() {
    agree("bytes", 20000, [](unsigned i) { return shuffle_and_sum<int8_t, 99>(i); });
    agree("words", 700, [](unsigned i) { return shuffle_and_sum<uint32_t, 1500>(i); });
    agree("doublewords", 700, [](unsigned i) { return shuffle_and_sum<uint64_t, 70>(i); });
    return finish();
}
