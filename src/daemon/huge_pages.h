// Shared memory in huge pages, which VRAM fills several times faster than small ones. Linux denies
// them to memfd by default, but grants them to a tmpfs that asks.
#pragma once

// Returns the root of such a tmpfs, or -1 where the host allows none. It is attached to no path,
// and goes away with its last descriptor.
int wj_open_huge_page_folder(void);
