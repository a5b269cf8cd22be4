// AMD's library has fixed pools of teams and contexts. This one needs none, so a program that would
// exhaust them goes on, with a warning.
#pragma once
#include <stdint.h>

enum wj_pool { WJ_TEAMS, WJ_KERNEL_CONTEXTS, WJ_HOST_CONTEXTS, WJ_POOLS };

struct wj_pool_facts {
    const char *variable, *things;
    uint32_t usual_size;
};
extern const struct wj_pool_facts wj_pools[WJ_POOLS];

void wj_limits_reset(const uint32_t sizes[WJ_POOLS]);
// It warns once for each pool.
void wj_note_use(enum wj_pool pool, uint32_t count);
