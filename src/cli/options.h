// The command line.
#pragma once

#include "base/device.h"

typedef enum { WJ_PRIVATE_DAEMON, WJ_START_DAEMON, WJ_ATTACH_TO_DAEMON } wj_daemon_choice;

typedef struct {
    wj_daemon_choice daemon;
    const wj_device *model;
    uint32_t gpus;
    uint32_t compute_units; // 0 for the model's own.
    char **program;         // With its arguments, ended by NULL. Only --daemon may have none.
} wj_options;

// Exits after --help, --version or an error. Options that belong to the library are put in the
// environment.
wj_options wj_options_parse(char **arguments);
