// The seeded randomness behind --schedule-seed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WJ_SEED_VARIABLE "WAVEJIT_SCHEDULE_SEED"

// Reads a seed: any decimal number of 64 bits.
bool wj_parse_seed(const char *text, uint64_t *seed);
// Whether the program has one.
bool wj_schedule_seed(uint64_t *seed);

// Steps a generator, whose state may start as anything.
uint64_t wj_shuffle_step(uint64_t *state);

// Where a permutation of `count` things, chosen by `key`, sends `index`.
uint32_t wj_permute(uint64_t key, uint32_t index, uint32_t count);
