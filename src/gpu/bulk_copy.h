// Copies that may be too large for the cache.
#pragma once

#include <stddef.h>
#include <stdint.h>

// As memmove.
void wj_bulk_copy(uint8_t *to, const uint8_t *from, size_t size);
