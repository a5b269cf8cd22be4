// `--gpu all`: one run for each target that a program has code for.
#pragma once

#include "cli/option_table.h"

// Returns only in a child, one after another, with the options of that child's run. The caller
// itself ends with a table, and a status that is 0 if every run's was.
void wj_fork_for_every_gpu(wj_options *options);
