// Moves bytes with the card's engines, and waits for that. These need a context.
#pragma once

#include "backend/cuda/library.h"

void wj_card_upload(wj_card_address to, const uint8_t *from, uint64_t size);
void wj_card_download(uint8_t *to, wj_card_address from, uint64_t size);

// These two take a multiprocessor, so they wait while kernels fill the card.
void wj_card_copy(wj_card_address to, wj_card_address from, uint64_t size);
void wj_card_fill(wj_card_address to, uint32_t pattern, uint64_t size);
