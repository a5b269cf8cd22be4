// The program's allocations, byte for byte. The driver cannot see them, because ROCr carves small
// ones from blocks of its own, and a pool carves its blocks from those in turn. All of this is safe
// to call from any thread.
#pragma once

#include "check/host_stack.h"
#include "check/records.h"
#include "util/address_map.h"

typedef enum {
    WJ_LIVE,
    WJ_QUARANTINED, // Freed, but kept from the runtime so that nothing else gets its address.
    WJ_RELEASED,
} wj_allocation_state;

typedef struct {
    uint64_t base, size;
    uint64_t span; // With the padding behind it, which belongs to nothing else.
    void *spacer;  // A page that was allocated just after it, or NULL.
    wj_allocation_state state;
    bool on_device;
    bool is_block;            // A pool's.
    bool is_poisoned;         // See check/poison.h.
    uint8_t *shadow;          // See check/init/definedness.h. NULL if all of it counts as defined.
    _Atomic uint64_t defined; // So many bytes from its start are known to be.
    const wj_host_stack *made, *freed; // Any of these may be NULL.
    const wj_host_stack *made_next;    // That of the thread's next allocation.
} wj_allocation;

void wj_allocation_made(wj_allocation facts);
// Returns the size, or 0 if there is no such live allocation.
uint64_t wj_allocation_freed(uint64_t base, bool is_block, const wj_host_stack *stack);
// Whether the runtime's own allocation starts there.
bool wj_is_whole_allocation(uint64_t base);
// Forgets the freed blocks of a range that a GPU no longer has.
void wj_blocks_unmapped(uint64_t base, uint64_t size);
// Gives its spacer.
void *wj_allocation_released(uint64_t base);

// Says that other processes may write a range.
void wj_allocations_shared(uint64_t base, uint64_t size);

// It changes with any of the above, and with the second of these.
uint64_t wj_allocations_generation(void);
void wj_allocations_touch(void);

// Copies the allocation that a report on `address` should name, if there is one close by.
bool wj_allocation_near(uint64_t address, wj_allocation *found);

// Writes such as "4 bytes after an allocation of 400 bytes". `near` may be NULL.
enum { WJ_WHERE_BYTES = 96 };
void wj_say_where(const wj_allocation *near, uint64_t address, char where[WJ_WHERE_BYTES]);

// The live allocation that holds an address, or else the stretch between two such.
typedef struct {
    uint64_t base, end;
    bool is_allocation, is_poisoned;
    uint8_t *shadow; // Of `base`.
    _Atomic uint64_t *defined;
} wj_stretch;

wj_stretch wj_stretch_at(uint64_t address);

// Cuts the mapped region around `address` down to what a kernel may touch along with it. Returns
// false if it may not touch `address` itself.
bool wj_narrow_to_allocation(wj_address_map *memory, uint64_t address, wj_region *region);

void wj_for_live_allocations(void (*visit)(const wj_allocation *allocation));
