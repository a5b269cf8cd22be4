// The seeded randomness behind --schedule-seed.
#pragma once

#include <stdint.h>

// Steps SplitMix64, whose state may start as anything.
static inline uint64_t wj_shuffle_step(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

// Where a permutation of `count` things, chosen by `key`, sends `index`.
uint32_t wj_permute(uint64_t key, uint32_t index, uint32_t count);
