// What has become of the program's own pages since it gave them to the GPUs. Linux tells its driver
// through MMU notifiers. This one has to ask: see host_pages.c. Call these with the memory lock
// held. Addresses are the host's, and whole pages.
#pragma once

#include "util/address_map.h"

// Whether every page of a range is mapped in this process, with any protection.
bool wj_host_is_mapped(uint64_t address, uint64_t size);

// Cuts a region down to the pages around GPU address `address` that have the same protection, and
// to what that protection allows. Returns false if they cannot be read.
bool wj_host_narrow(wj_region *region, uint64_t address);
// For memory that nobody registered, at its own address. It keeps to one VMA and only reads, so a
// write that is forbidden is left for the handler of SIGSEGV.
bool wj_host_narrow_gently(wj_region *region, uint64_t address);

// A witness tells whether a page is still the one that was there when it was planted.
typedef struct wj_witness wj_witness;

typedef struct {
    void *by_page; // A tsearch tree of those that are not known to be gone.
    uint32_t count;
    bool has_overflowed;
} wj_witnesses;

// Plants one in the last page of a range. Returns NULL where it cannot, which the other functions
// take as one that always stands.
wj_witness *wj_witness_plant(wj_witnesses *all, uint64_t start, uint64_t size);
bool wj_witness_stands(wj_witnesses *all, wj_witness *witness);
void wj_witness_release(wj_witnesses *all, wj_witness *witness);

// For a call of the program's that witnesses would obstruct, or that would erase them.
void wj_witnesses_lift(wj_witnesses *all, uint64_t start, uint64_t end);
void wj_witnesses_restore(wj_witnesses *all, uint64_t start, uint64_t end);
