// The timeline, in Chrome's trace event format, which Perfetto reads.
#pragma once

#include "report/journals.h"

#include <stdio.h>

// Times are counted from `start`, and what never finished goes on until `end`.
void wj_write_trace(FILE *file, const wj_journals *journals, uint64_t start, uint64_t end);
