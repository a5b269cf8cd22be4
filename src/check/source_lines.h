// Where in the source a GPU instruction is, for a run that has no supervisor to look it up.
#pragma once

#include "util/address_map.h"

// The source lines of `pc`, each after a line feed, or NULL. Free it.
char *wj_source_lines(wj_address_map *memory, uint64_t pc);
