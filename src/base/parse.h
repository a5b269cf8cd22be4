// Reads settings that users type.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Accepts a decimal number from 1 to `limit`, and nothing else.
bool wj_parse_count(const char *text, uint32_t limit, uint32_t *count);

// The variable of a flag is on unless it is missing, empty or "0".
bool wj_parse_switch(const char *text);
