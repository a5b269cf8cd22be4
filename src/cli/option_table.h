// How options are declared.
#pragma once

#include "base/log.h"
#include "cli/command.h"
#include "cli/options.h"

#include <stdlib.h>

// A row with only a `variable` needs no code: its value is checked, then exported. One that has
// both gets no `options` when its variable is checked.
typedef struct {
    const char *name;
    const char *value;   // What the help calls a free value,
    const char *choices; // or the accepted words, as "a|b". With neither, the option is a flag.
    uint32_t limit;      // If set, the value is a number from 1 to this.
    bool is_path;        // It is made absolute, as the program may change its folder.
    const char *variable;
    void (*apply)(wj_options *options, const char *value, uint32_t number);
    const char *help;
} wj_option;

// A row with no name ends them.
extern const wj_option wj_watching_options[];

#define WJ_REJECT(...) (wj_log(__VA_ARGS__), exit(WJ_EXIT_USAGE))
