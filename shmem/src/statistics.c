#include "statistics.h"

#include "gpu.h"

#include <rocshmem/host.h>
#include <stdio.h>

static _Atomic size_t counts[WJ_COUNTED];

void wj_count(enum wj_counted kind) {
    counts[kind]++;
}

void rocshmem_dump_stats(void) {
    printf("PE %d, on the host: %zu puts, %zu gets, %zu accesses to one element, %zu barriers, %zu "
           "collectives\n",
           wj_state.my_pe, counts[WJ_PUTS], counts[WJ_GETS], counts[WJ_ATOMICS],
           counts[WJ_BARRIERS], counts[WJ_COLLECTIVES]);
}

void rocshmem_reset_stats(void) {
    for (int kind = 0; kind < WJ_COUNTED; kind++)
        counts[kind] = 0;
}
