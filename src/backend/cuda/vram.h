// VRAM that the host cannot see has two copies: one at home, in its arena, and one on the card.
// Either may be out of date. A block goes whole to whoever needs it next, and stays there.
//
//     a kernel on the card      it goes to the card, unless the CPU is using it
//     a kernel on the CPU       it comes home, once no kernel on the card holds it
//     a copy or a fill          it stays where it is
//     a queue, another process  it comes home for good
//
// The card reaches a block at home as it does any host memory. Blocks go by the host address of any
// of their bytes, and functions do nothing for memory that was not adopted.
#pragma once

#include "backend/cuda/library.h"
#include "util/address_map.h"

extern const wj_keeper wj_vram_keeper;

// The block must read as zeros. Says false if the card is full, and true also if it is not open.
bool wj_vram_adopt(uint8_t *host, uint64_t size);
void wj_vram_release(const uint8_t *host);
bool wj_vram_is_adopted(const uint8_t *host);
// It waits for the kernels on the card that hold the block.
void wj_vram_keep_at_home(const uint8_t *host);

// See wj_gpu_callbacks.
bool wj_vram_copy(uint8_t *to, const uint8_t *from, uint64_t size);
bool wj_vram_fill(uint8_t *to, uint32_t pattern, uint64_t size);
void wj_vram_count_cpu_kernel(bool starts);

// Leaves nothing on the card. Small blocks come home, and reading a large one ends the program.
void wj_vram_retire(void);

void wj_vram_invalidate_code(void);
// Counts the kernels on the card. A new block is not filled behind them, since any may be waiting
// for the host, which may be waiting for the block.
void wj_vram_count_card_kernel(bool starts);

// While this is held, the block stays where it is.
typedef struct {
    struct wj_vram_block *block; // Or NULL.
    wj_card_address on_card;     // Of the byte that was asked for, or 0 if it is at home.
} wj_vram_hold;

// For a kernel on the card. These two need a context.
wj_vram_hold wj_vram_bring(const uint8_t *host, bool writes);
void wj_vram_let_go(wj_vram_hold hold);
