// What the debug information of a loaded code object says. The library links only libc, so it asks
// the command.
#pragma once

#include "check/records.h"
#include "target/target.h"
#include "util/address_map.h"

#include <stddef.h>

// The source lines of `pc`, each after a line feed, or NULL. Free it.
char *wj_source_lines(wj_address_map *memory, uint64_t pc);

// Free it.
wj_subscript_record *wj_subscripts_in(const wj_region *loaded, wj_target target, size_t *count);
