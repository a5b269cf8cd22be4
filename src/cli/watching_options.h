// The options of a watched run.
#pragma once

#include "cli/option_table.h"

// A row with no name ends them.
extern const wj_option wj_watching_options[];
