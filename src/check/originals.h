// The files that loaded code objects came from. Only those have debug information.
#pragma once

#include "util/address_map.h"

#include <stddef.h>

// Call it on a thread of the program, once the HSA runtime is loaded.
void wj_originals_prepare(void);

// The bytes of the file behind a loaded code object, which the caller frees, or NULL.
void *wj_read_original(const wj_region *loaded, size_t *size);
// The same for one section. It reads little else, since a library's object may be vast.
void *wj_read_original_section(const wj_region *loaded, const char *name, size_t *size);

// Gives a word of loaded code the value that its file has. Says whether that is not `unwanted`.
bool wj_restore_original_word(wj_address_map *memory, uint64_t address, uint32_t unwanted);
