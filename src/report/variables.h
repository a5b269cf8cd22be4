// A work-item's arguments and local variables, in the form that docs/reports.md gives for JSON.
#pragma once

#include "check/records.h"
#include "report/symbols.h"
#include "util/json/json.h"

// Adds "variables", if there are any.
void wj_add_variables(json_object *place, wj_module *module, const wj_lane_record *lane);

// Leaves out the calls that are inlined at a line, unless that is 0.
void wj_drop_frames_within(wj_location *location, unsigned line);
