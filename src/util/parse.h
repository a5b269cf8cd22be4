// Reads numbers that users type.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Accepts a decimal number of 64 bits, and nothing else.
bool wj_parse_number(const char *text, uint64_t *number);
// Likewise, from 1 to `limit`.
bool wj_parse_count(const char *text, uint32_t limit, uint32_t *count);
