#include "protocol/ledger.h"

#include "util/util.h"

void wj_ledger_open_account(wj_ledger *ledger, uint32_t account) {
    if (account >= ledger->account_limit)
        ledger->account_limit = account + 1;
}

void wj_ledger_close_account(wj_ledger *ledger, uint32_t account) {
    for (uint32_t gpu = 0; gpu < WJ_MEMORIES; gpu++)
        ledger->vram[account][gpu] = 0;
    wj_activity_clear(&ledger->activity[account]);
}

bool wj_ledger_charge(wj_ledger *ledger, uint32_t account, uint32_t gpu, uint64_t bytes,
                      uint64_t capacity) {
    // Checking first keeps a hopeless request from failing another client's modest one.
    if (bytes > capacity || wj_ledger_used(ledger, gpu) > capacity - bytes)
        return false;
    ledger->vram[account][gpu] += bytes;
    if (wj_ledger_used(ledger, gpu) <= capacity)
        return true;
    wj_ledger_refund(ledger, account, gpu, bytes);
    return false;
}

void wj_ledger_refund(wj_ledger *ledger, uint32_t account, uint32_t gpu, uint64_t bytes) {
    ledger->vram[account][gpu] -= bytes;
}

uint64_t wj_ledger_used(const wj_ledger *ledger, uint32_t gpu) {
    uint32_t limit = ledger->account_limit;
    uint64_t used = ledger->orphaned[gpu];
    for (uint32_t account = 0; account < WJ_MIN(limit, WJ_MAX_CLIENTS); account++)
        used += ledger->vram[account][gpu];
    return used;
}
