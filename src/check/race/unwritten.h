// Most reads are of memory that no kernel at hand writes. They can race only with a writer that has
// yet to come, and mostly none does. So a thread puts them in a log, which it throws away when
// their kernel has settled.
//
// A reader first marks its pages, and makes sure that nobody has announced itself there. Any access
// that is to be stamped announces itself, once in each page. If that is marked, it turns the logs
// of the kernels that it may race with into stamps, and only then is admitted. A reader holds its
// thread's lock meanwhile, so one of the two always sees the other.
//
// A dword has room for one reader, so their order matters. The logs are stamped in the order of
// time, which leaves what stamping each read at once would have. A kernel that may race with an
// earlier one logs nothing, since its stamps can depend on what it has acquired.
#pragma once

#include "check/race/lines.h"
#include "check/race/patterns.h"
#include "check/race/race_state.h"

// One for each thread that runs workgroups. It is never freed.
struct wj_reader *wj_add_reader(void);

// These check a read of global memory, unless they say false.
bool wj_read_unwritten(const wj_race_wave *wave, const wj_race_access *access);
bool wj_read_unwritten_directly(wj_race_group *group, uint64_t pc, const wj_direct_read *read,
                                wj_makers makers);

// How often logs have been stamped.
uint32_t wj_count_stampings(void);

// Call it before any other access looks at the stamps.
void wj_announce_stamps(wj_race_group *group, const wj_lines *lines);
// And this before asking them what a kernel has read around an address.
void wj_stamp_reads_of(const wj_ordered_kernel *kernel, uintptr_t host);

void wj_forget_reads(void); // When the stamps have been erased.
