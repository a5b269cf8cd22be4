// The files that loaded code objects came from. Only those have debug information.
#pragma once

#include "util/address_map.h"

#include <stddef.h>

// Call it on a thread of the program, once the HSA runtime is loaded.
void wj_originals_prepare(void);

// The bytes of the file behind a loaded code object, which the caller frees, or NULL.
void *wj_read_original(const wj_region *loaded, size_t *size);
