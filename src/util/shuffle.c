#include "util/shuffle.h"

#include "util/util.h"

// SplitMix64.
uint64_t wj_shuffle_step(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

// Each round swaps the things in pairs, or leaves a pair as it is.
uint32_t wj_permute(uint64_t key, uint32_t index, uint32_t count) {
    enum { ROUNDS = 24 };
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint32_t partner = (uint32_t)((wj_shuffle_step(&key) % count + count - index) % count);
        uint64_t pair = key ^ WJ_MAX(index, partner);
        index = wj_shuffle_step(&pair) & 1 ? partner : index;
    }
    return index;
}
