// Cache bits, as the scopes of docs/memory-model.md.
#pragma once

#include "ir/lift/lifter.h"

// Gives `access` the scope and the hints that the instruction has for a load, a store or an atomic.
wj_access wj_with_scope(const wj_lifter *l, wj_op op, wj_access access);
