#include "backend/cuda/job.h"

#include <stdlib.h>

_Static_assert(sizeof(wj_grant) == WJ_GRANT_BYTES, "abi.h");

// The card's address has to be as aligned as the GPU's, for the widest access.
static bool keeps_alignment(uint64_t shift) {
    return shift % 16 == 0;
}

wj_grant wj_job_grant(wj_job *job, uint64_t address, bool writes, bool only_vram) {
    wj_address_map *memory = job->config->memory;
    wj_region region;
    if ((only_vram && !wj_address_map_overlaps(memory, address, 1)) ||
        !wj_address_map_find_afresh(memory, address, WJ_FOR_TRANSFER, &region) ||
        (writes && !region.writable))
        return (wj_grant){0};
    wj_job_hold hold = {.vram = wj_vram_bring(region.host, writes)};
    wj_card_address on_card = hold.vram.on_card;
    // Only a copy on the card has to know whether it is written.
    uint64_t where = on_card ? WJ_ON_CARD | (writes ? WJ_GRANT_WRITES : 0) : 0;
    if (!on_card && !only_vram) {
        hold.pin =
            wj_pin_hold(&region, address, !wj_address_map_overlaps(memory, address, 1), &on_card);
        bool reaches = hold.pin && keeps_alignment(on_card - region.base);
        on_card = reaches ? on_card : region.base;
        where = (reaches ? WJ_ON_HOST : WJ_REMOTE) | (region.writable ? WJ_GRANT_WRITES : 0);
    }
    job->holds = wj_reallocate(job->holds, job->hold_count + 1, sizeof hold);
    job->holds[job->hold_count++] = hold;
    return where ? (wj_grant){region.base, region.size, on_card - region.base, where}
                 : (wj_grant){0};
}

void wj_job_let_go(wj_job *job) {
    for (const wj_job_hold *hold = job->holds; hold < job->holds + job->hold_count; hold++) {
        wj_vram_let_go(hold->vram);
        if (hold->pin)
            wj_pin_let_go(hold->pin);
    }
    free(job->holds);
}
