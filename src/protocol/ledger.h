// Device-wide accounting of VRAM and pinned host memory, in memory that the daemon shares with its
// clients.
//
// A client writes only its own account, and totals are sums. So there is no lock and no round
// trip, and a client killed at any moment leaves nothing that closing its account cannot undo.
#pragma once

#include "protocol/activity.h"
#include "target/device.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { WJ_MAX_CLIENTS = 1000 };
// Pinned host memory is accounted like the VRAM of one more GPU, which has this index.
enum { WJ_HOST_MEMORY = WJ_MAX_GPUS, WJ_MEMORIES };

typedef struct {
    _Atomic uint64_t vram[WJ_MAX_CLIENTS][WJ_MEMORIES];
    _Atomic uint64_t orphaned[WJ_MEMORIES]; // Shared, and outliving its owner's hold.
    _Atomic uint32_t account_limit;         // No account from this one on was ever opened.
    wj_activity activity[WJ_MAX_CLIENTS];
} wj_ledger;

void wj_ledger_open_account(wj_ledger *ledger, uint32_t account);
void wj_ledger_close_account(wj_ledger *ledger, uint32_t account);

// Returns false, and charges nothing, when all accounts together would exceed `capacity`.
bool wj_ledger_charge(wj_ledger *ledger, uint32_t account, uint32_t gpu, uint64_t bytes,
                      uint64_t capacity);
void wj_ledger_refund(wj_ledger *ledger, uint32_t account, uint32_t gpu, uint64_t bytes);

uint64_t wj_ledger_used(const wj_ledger *ledger, uint32_t gpu);
