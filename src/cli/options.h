// The command line.
#pragma once

#include "cli/watching.h"
#include "daemon/config.h"

typedef enum { WJ_PRIVATE_DAEMON, WJ_START_DAEMON, WJ_ATTACH_TO_DAEMON } wj_daemon_choice;

typedef struct {
    wj_daemon_choice daemon;
    const char *config_file;
    const wj_device *model; // These three override the file, unless they are 0.
    uint32_t gpus;
    uint32_t compute_units;
    wj_config config;
    bool prints_config;
    wj_watching watching;
    char **program; // With its arguments, ended by NULL. It may be empty.
} wj_options;

// Exits after --help, --version or an error. Options that belong to the library are put in the
// environment.
wj_options wj_options_parse(char **arguments);
