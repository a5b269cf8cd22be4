// The memory behind VRAM and GTT: a few large, sparse, shareable files, cut into blocks. The
// emulator maps each file once, so a block's `host` address stays valid whatever the program does
// to its own mappings. Not thread-safe.
#pragma once

#include "util/address_map.h"

typedef struct wj_arena wj_arena;

typedef struct {
    int folder; // Where to make the files, or -1 for memfd.
    wj_arena *first;
    wj_arena *first_borrowed; // Those of other processes.
} wj_arenas;

typedef struct {
    const int *fd; // With `offset`, all that another mapping or process needs. See util/guard.h.
    uint64_t offset;
    uint64_t size;
    uint8_t *host;
} wj_arena_block;

// The block reads as zeros, and takes host memory only where it is touched. `size` is a multiple of
// the page size. Returns false when the host refuses.
bool wj_arenas_allocate(wj_arenas *arenas, uint64_t size, wj_arena_block *block);
// Finds a block in another process's arena, and takes over `fd`.
bool wj_arenas_borrow(wj_arenas *arenas, int fd, uint64_t offset, uint64_t size,
                      wj_arena_block *block);
// Frees a block of this process, or lets go of a borrowed one.
void wj_arenas_release(wj_arenas *arenas, const wj_arena_block *block);

// Whether a range lies in an arena, and no process has touched any page of it.
bool wj_arenas_is_blank(wj_arenas *arenas, const uint8_t *host, uint64_t size);

// These give huge pages to what is dense: see huge_pages.h. The range is in one block, or in none.
void wj_arenas_expect_writes(wj_arenas *arenas, const uint8_t *host, uint64_t size);
void wj_arenas_survey(wj_arenas *arenas);

// Like wj_keep_out, for the emulator's own mappings of the files.
bool wj_arenas_keep_out(const wj_arenas *arenas, uint64_t address, wj_region *region);

// Closes the files in a forked child, which has not inherited the mappings.
void wj_arenas_abandon(wj_arenas *arenas);
