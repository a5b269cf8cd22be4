// Writes a value as its type in DWARF says, much as gdb would.
#pragma once

#include "report/locations.h"

#include <stdio.h>

#define WJ_OPTIMISED_OUT "<optimised out>"

// The type of a variable or a member, without its qualifiers and typedefs.
bool wj_type_of(Dwarf_Die *die, Dwarf_Die *type);
// 0 if it has none.
size_t wj_size_of(Dwarf_Die *type);

// What is long or deep is cut short with "...".
void wj_put_value(FILE *file, const wj_lane_record *lane, Dwarf_Die *type, wj_contents contents);
