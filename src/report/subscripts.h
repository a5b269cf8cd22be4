// Finds the instructions that must stay within one private array.
//
// Debug information says where an array lies in its frame. The code cannot say which array an
// address was made from, since the constant that gives it away may be 0, or have an index folded
// into it. But the source at the instruction's line and column names the array.
#pragma once

#include "object/code_objects.h"
#include "report/symbols.h"

#include <stdio.h>

// Writes a wj_subscript_record for each.
void wj_list_subscripts(const wj_code_object *object, wj_module *module, FILE *answer);
