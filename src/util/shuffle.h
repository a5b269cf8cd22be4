// The seeded randomness behind --schedule-seed.
#pragma once

#include <stdint.h>

// Steps a generator, whose state may start as anything.
uint64_t wj_shuffle_step(uint64_t *state);

// Where a permutation of `count` things, chosen by `key`, sends `index`.
uint32_t wj_permute(uint64_t key, uint32_t index, uint32_t count);
