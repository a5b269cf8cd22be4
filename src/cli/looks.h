// --print-at, --watch and the options that go with them.
#pragma once

#include "cli/option_table.h"
#include "report/journals.h"

enum { WJ_USUAL_PRINT_LIMIT = 16 };

extern const wj_option wj_look_options[];

// After a run: says why any has shown nothing, or not all.
void wj_explain_looks(const wj_looks *looks, const wj_journals *journals);
// Rejects options that would do nothing.
void wj_check_looks(const wj_looks *looks);
