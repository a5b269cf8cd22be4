// The race check's shadow memory. Each dword has a stamp of its last writer and of one reader.
// The 16 dwords of a line mostly have the same, which is then kept once.
//
// Looking at a line's stamps and replacing them is one step, under the line's lock. Otherwise two
// workgroups that race at the same moment could miss each other, or pair a stamp with the wrong
// site. A read that changes nothing takes no lock, since all threads may be making it.
#pragma once

#include "check/race/order.h"

#include <stddef.h>

// From the top: the workgroup's number, its clock, the wave, the kind, and a bit for each byte.
typedef uint64_t wj_stamp;
enum {
    WJ_STAMP_BYTES = 0xf,
    WJ_STAMP_UPDATE = 0x10,
    WJ_STAMP_FLAG = 0x20, // The dword is used to synchronise, so nothing races with this.
    WJ_STAMP_WAVE_SHIFT = 6,
    WJ_STAMP_CLOCK_SHIFT = 11,
    WJ_STAMP_GROUP_SHIFT = WJ_STAMP_CLOCK_SHIFT + WJ_CLOCK_BITS,
};

enum { WJ_IN_CELLS = 1 }; // No workgroup has the number 0, so this is not a stamp.
enum { WJ_LINE_BYTES = 64, WJ_LINE_DWORDS = 16, WJ_CHUNK_BYTES = 2 << 20 };
typedef enum { WJ_WRITER, WJ_READER } wj_role_in_race;

// A site is the low half of an instruction's address.
typedef struct {
    wj_stamp stamps[2];
    uint32_t sites[2];
    uint32_t is_locked;
} wj_line_summary;

// These share the lock of the first, so that a wave's dwords need only one.
enum { WJ_LINES_IN_LOCK = 4 };

static inline uint32_t *wj_lock_of(wj_line_summary *line) {
    return &(line - (uintptr_t)line / sizeof *line % WJ_LINES_IN_LOCK)->is_locked;
}

typedef struct {
    wj_stamp stamps[WJ_LINE_DWORDS];
    uint32_t sites[WJ_LINE_DWORDS];
} wj_line_cells;

typedef struct {
    wj_line_summary *summary;
    wj_line_cells *cells[2]; // Each counts only while the summary's stamp is WJ_IN_CELLS.
} wj_line;

// The shadow of so many lines starts as zeros, and must be aligned to 64 bytes.
static inline size_t wj_stamp_bytes(size_t lines) {
    return lines * (2 * sizeof(wj_line_cells) + sizeof(wj_line_summary));
}

static inline wj_line wj_line_in(void *shadow, size_t lines, size_t index) {
    wj_line_cells *cells = shadow;
    return (wj_line){(wj_line_summary *)(cells + 2 * lines) + index,
                     {cells + index, cells + lines + index}};
}

void wj_wait_for_lock(uint32_t *is_locked);

static inline void wj_lock(uint32_t *is_locked) {
    if (__atomic_exchange_n(is_locked, 1, __ATOMIC_SEQ_CST))
        wj_wait_for_lock(is_locked);
}

static inline void wj_unlock(uint32_t *is_locked) {
    __atomic_store_n(is_locked, 0, __ATOMIC_RELEASE);
}

// A workgroup's LDS is used by one thread at a time.
static inline void wj_lock_line(wj_line_summary *line, bool in_lds) {
    if (!in_lds)
        wj_lock(wj_lock_of(line));
}

static inline void wj_unlock_line(wj_line_summary *line, bool in_lds) {
    if (!in_lds)
        wj_unlock(wj_lock_of(line));
}

void wj_spread_summary(wj_line line, wj_role_in_race role);

// Gives each dword a stamp of its own, unless it has one. Needs the lock.
static inline wj_line_cells *wj_cells_of(wj_line line, wj_role_in_race role) {
    if (line.summary->stamps[role] != WJ_IN_CELLS)
        wj_spread_summary(line, role);
    return line.cells[role];
}

// The stamps of a chunk are followed by one of these for each page. check/race/unwritten.h explains
// them. Each is the end of the workgroups' numbers of the latest such kernel.
enum { WJ_USED_PAGE_BYTES = 4096 };
typedef struct {
    _Atomic uint32_t readers, writers, admitted_writers;
} wj_page_users;

static inline wj_page_users *wj_users_in(void *chunk, uintptr_t host) {
    return (wj_page_users *)((char *)chunk + wj_stamp_bytes(WJ_CHUNK_BYTES / WJ_LINE_BYTES)) +
           host % WJ_CHUNK_BYTES / WJ_USED_PAGE_BYTES;
}

#define WJ_CHUNKS ((UINT64_C(1) << 47) / WJ_CHUNK_BYTES)
extern _Atomic(void *) *_Atomic wj_stamp_directory;
void *wj_add_chunk(size_t index);

// The shadow of the chunk around a host address.
static inline void *wj_chunk_of(uintptr_t host) {
    size_t index = host / WJ_CHUNK_BYTES % WJ_CHUNKS;
    _Atomic(void *) *directory = wj_stamp_directory;
    void *chunk = directory ? directory[index] : NULL;
    return chunk ? chunk : wj_add_chunk(index);
}

void wj_erase_stamps(void);
