// The command line.
#pragma once

#include "cli/option_table.h"

// Exits after --help, --version or an error. Options that belong to the library are put in the
// environment.
wj_options wj_options_parse(char **arguments);

// Makes them what they would have been with this for --gpu.
void wj_options_choose_gpu(wj_options *options, const char *name);
