#include "amd_limits.h"

#include "gpu.h"
#include "health.h"

#include <rocshmem/host.h>
#include <stdatomic.h>
#include <stdio.h>

const struct wj_pool_facts wj_pools[WJ_POOLS] = {
    [WJ_TEAMS] = {"ROCSHMEM_MAX_NUM_TEAMS", "teams, counting the world", 40},
    [WJ_KERNEL_CONTEXTS] = {"ROCSHMEM_MAX_NUM_CONTEXTS", "contexts in kernels", 32},
    [WJ_HOST_CONTEXTS] = {"ROCSHMEM_MAX_NUM_HOST_CONTEXTS",
                          "contexts on the host, counting the default", 1},
};

static struct {
    uint32_t size;
    atomic_bool warned;
} pools[WJ_POOLS];
static _Atomic uint32_t host_contexts;

void wj_limits_reset(const uint32_t sizes[WJ_POOLS]) {
    for (int pool = 0; pool < WJ_POOLS; pool++) {
        pools[pool].size = sizes[pool];
        pools[pool].warned = false;
    }
    host_contexts = 1;
}

void wj_note_use(enum wj_pool pool, uint32_t count) {
    if (count > pools[pool].size && !atomic_exchange(&pools[pool].warned, true))
        fprintf(
            stderr,
            "rocshmem: PE %d: warning: this program may need %u %s, and AMD's library allows %u "
            "unless %s is raised\n",
            wj_state.my_pe, count, wj_pools[pool].things, pools[pool].size,
            wj_pools[pool].variable);
}

void rocshmemx_count_contexts(const char *call, int change) {
    if (wj_is_started(call))
        wj_note_use(WJ_HOST_CONTEXTS, host_contexts += change);
}
