// Shadows of device memory, for the init check: a bit for each bit, set where it is undefined.
#pragma once

#include "util/address_map.h"

// A shadow byte is 0xff if it was never written, or is a copy of such a byte. Arithmetic leaves
// this pattern. A mask leaves any other, as when a bit-field is set in a fresh word, and is no
// fault.
#define WJ_COMPUTED UINT64_C(0xbdbdbdbdbdbdbdbd)

static inline bool wj_has_computed_byte(uint32_t shadow) {
    for (; shadow; shadow >>= 8)
        if (!(shadow & ~WJ_COMPUTED & UINT8_MAX) && __builtin_popcount(shadow & UINT8_MAX) >= 3)
            return true;
    return false;
}

// The shadow around any GPU address. Memory that the host may write unseen has none: reading there
// gives zeros, and writing has no effect.
wj_region wj_shadow_at(uint64_t address, bool write);

// A range that is all defined, and holds the address if it can. It is not for reading. It stays so
// until the allocations' generation changes, which the second of these sees to.
wj_region wj_defined_around(wj_address_map *memory, uint64_t address);
void wj_note_undefined(uint64_t address);

// For what the copy engines write. These do nothing unless the run has the check.
void wj_mark_defined(uint64_t address, uint64_t size);
void wj_copy_definedness(uint64_t to, uint64_t from, uint64_t size);
