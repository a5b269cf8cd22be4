#include "util/shuffle.h"

#include "util/util.h"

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
