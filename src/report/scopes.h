// What symbols.c has found out about a module's functions, for those who read on with libdw.
#pragma once

#include "report/symbols.h"

#include <elfutils/libdw.h>

// The function that holds an offset, and the innermost call that is inlined there, if any, or else
// that function again. Says whether there is one.
bool wj_functions_at(wj_module *module, uint64_t offset, Dwarf_Die *outer, Dwarf_Die *inner);
