// Host memory that the card can reach, which is registered 2 MiB at a time as kernels ask for it.
//
// A registration holds its pages, whatever the program then maps at their address. So one of leased
// memory lasts only while kernels use it. Unregistering waits for every kernel, so it is put off
// until the card is idle, and meanwhile those pages cannot be registered again.
#pragma once

#include "backend/cuda/library.h"
#include "util/address_map.h"

typedef struct wj_pin wj_pin;

// Cuts the region down to what is pinned around `address`, and gives the card's address of its
// first byte. Gives NULL if only the host can reach that part. It needs a context.
wj_pin *wj_pin_hold(wj_region *region, uint64_t address, bool is_leased, wj_card_address *on_card);
void wj_pin_let_go(wj_pin *pin);

// Any thread may call this one.
void wj_pins_forget(const wj_region *region);

// For when no kernel is running. It needs a context.
void wj_pins_tidy(void);
