// What the debug information of a loaded code object says. The library links only libc, so it asks
// the command.
#pragma once

#include "check/host_stack.h"
#include "check/records.h"
#include "target/target.h"
#include "util/address_map.h"

#include <stddef.h>

// The source lines of `pc`, and the variables of a lane unless that is NULL, each after a line
// feed. Or NULL. Free it.
char *wj_source_lines(wj_address_map *memory, uint64_t pc, const wj_lane_record *lane);

// Whether it describes any. The answer is remembered.
bool wj_has_variables(const wj_kernel_code *kernel);

// `line` is FILE:LINE in both. Free the first's result.
wj_line_point *wj_points_of_line(const wj_region *loaded, wj_target target, const char *line,
                                 size_t *count);
// This one asks the host's files.
bool wj_has_call_at(const wj_host_stack *stack, const char *line);

// Free it.
wj_subscript_record *wj_subscripts_in(const wj_region *loaded, wj_target target, size_t *count);
