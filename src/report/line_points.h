// Finds where a source line begins, in each copy of its function.
#pragma once

#include "report/symbols.h"
#include "target/target.h"

// Writes wj_line_points.
void wj_list_line_points(wj_module *module, wj_target target, const char *file, unsigned line,
                         FILE *answer);
