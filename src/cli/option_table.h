// How options are declared.
#pragma once

#include "cli/options.h"

// An option of the command itself. Those that it passes on are in protocol/setting_table.h.
typedef struct {
    const char *name;
    const char *value; // What the help calls it. With none, the option is a flag.
    uint32_t limit;    // If set, the value is a number from 1 to this.
    void (*apply)(wj_options *options, const char *value, uint32_t number);
    const char *help;
} wj_option;

// A row with no name ends them.
extern const wj_option wj_watching_options[];
