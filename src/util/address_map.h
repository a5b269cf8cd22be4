// What one GPU may touch: GPU addresses, and where the emulator finds their bytes.
// All functions are safe to call from any thread.
//
// Most regions last until they are removed. The program's own memory may go without notice, so it
// is leased instead, as if on a page fault, and has to be asked for again once its lease expires.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t base;
    uint64_t size;
    uint8_t *host; // The byte at `base`.
    bool writable;
    bool is_fine_grained; // The host and other GPUs see it change while a kernel runs.
} wj_region;

// Cuts a region down to what it has in common with a range, which must be something.
void wj_clip_region(wj_region *region, uint64_t base, uint64_t end);

// Cuts a region down to the side of a range on which `address` lies. Says false if it lies within.
bool wj_keep_out(wj_region *region, uint64_t address, uint64_t base, uint64_t end);

// The GPU address of a host byte, if one of the regions has it.
bool wj_regions_address_of(const wj_region *regions, unsigned count, uintptr_t host,
                           uint64_t *address);

typedef struct wj_address_map wj_address_map;

wj_address_map *wj_address_map_create(void);
void wj_address_map_destroy(wj_address_map *map);

// Maps a region over whatever was there.
void wj_address_map_insert(wj_address_map *map, wj_region region);

// The sum of the sizes of all the regions that it has been given.
uint64_t wj_address_map_bytes_inserted(const wj_address_map *map);

// Unmaps a range, which may cover parts of several regions or none.
void wj_address_map_remove(wj_address_map *map, uint64_t base, uint64_t size);

// Called for an address that no region holds. It may lease one, and then returns it too.
typedef bool wj_pager(void *context, uint64_t address, wj_region *region);
void wj_address_map_set_pager(wj_address_map *map, wj_pager *pager, void *context);
void wj_address_map_lease(wj_address_map *map, wj_region region);
// Ends the leases of a range.
void wj_address_map_revoke(wj_address_map *map, uint64_t base, uint64_t size);
// Ends them all, and has kernels find again what a keeper may have moved. With neither, it is
// cheap.
void wj_address_map_expire(wj_address_map *map);

// What a region's bytes are wanted for.
typedef enum {
    WJ_FOR_CODE,     // To read, as they were when code was last said to have changed.
    WJ_FOR_KERNEL,   // For as long as kernels run on the CPU.
    WJ_FOR_GOOD,     // From now on.
    WJ_FOR_TRANSFER, // Not at all, unless the keeper is asked to move them.
} wj_memory_use;

// Keeps some bytes elsewhere than at `host`, as a card does. Neither function may use a map.
typedef struct {
    void (*fetch)(const wj_region *region, wj_memory_use use);
    void (*forget)(const wj_region *region); // It is being unmapped.
} wj_keeper;
void wj_address_map_set_keeper(wj_address_map *map, const wj_keeper *keeper);

// Finds the region that holds `address`. The first is for code.
bool wj_address_map_find(wj_address_map *map, uint64_t address, wj_region *region);
bool wj_address_map_find_for(wj_address_map *map, uint64_t address, wj_memory_use use,
                             wj_region *region);
// Likewise, trusting no earlier lease.
bool wj_address_map_find_afresh(wj_address_map *map, uint64_t address, wj_memory_use use,
                                wj_region *region);

// The reverse: a GPU address of a host byte, or 0. It searches every region, so it is for reports.
uint64_t wj_address_map_address_of(wj_address_map *map, uintptr_t host);

// Whether any byte of a range is mapped, other than by a lease.
bool wj_address_map_overlaps(wj_address_map *map, uint64_t base, uint64_t size);

// Like wj_keep_out, for all that is so mapped.
bool wj_address_map_keep_out(wj_address_map *map, uint64_t address, wj_region *region);

// A region that was found stays valid while this is unchanged. No two maps share a value, so it
// also tells maps apart. It costs one load.
uint64_t wj_address_map_generation(const wj_address_map *map);

// The host address of a range that lies in one region, for good. Or NULL.
void *wj_address_map_translate(wj_address_map *map, uint64_t address, uint64_t size, bool write);
