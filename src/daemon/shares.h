// The daemon's record of shared memory; see protocol/share.h.
#pragma once

#include "protocol/ledger.h"
#include "protocol/share.h"

typedef struct wj_shares wj_shares;

wj_shares *wj_shares_create(wj_ledger *ledger);

// Turns a request into its answer. `received` came with it, or is -1, and stays the caller's.
// Returns a descriptor to send along and then close, or -1.
int wj_shares_answer(wj_shares *shares, uint32_t account, wj_share_message *message, int received);

// Call it before the client's account is closed.
void wj_shares_drop_client(wj_shares *shares, uint32_t account);

// Frees the shares that only dmabuf descriptors held, if those have since been closed.
void wj_shares_sweep(wj_shares *shares);
