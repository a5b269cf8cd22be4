// Which lines, functions and branches of device code have run, in any process.
#pragma once

#include "report/journals.h"
#include "util/json/json.h"

#include <stdio.h>

// An object with a member for each source file that is not installed. That has "lines", by number,
// each 1 or 0, and "functions" and "branches". A profile's counts serve for the lines too.
json_object *wj_coverage_of(const wj_journals *journals);

// As geninfo(1) describes its tracefiles.
#define WJ_LCOV_START "TN:\nSF:"
void wj_write_lcov(FILE *file, json_object *coverage);
