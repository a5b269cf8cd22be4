// The command line.
#pragma once

#include "base/device.h"

typedef struct {
    const wj_device *model;
    uint32_t gpus;
    uint32_t compute_units; // 0 for the model's own.
    char **program;         // With its arguments, ended by NULL.
} wj_options;

// Exits after --help, --version or an error. Options that belong to the library are put in the
// environment.
wj_options wj_options_parse(char **arguments);
