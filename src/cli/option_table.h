// How options are declared, and the record that they fill in.
#pragma once

#include "cli/watching.h"
#include "daemon/config.h"
#include "target/target_id.h"

typedef enum { WJ_PRIVATE_DAEMON, WJ_START_DAEMON, WJ_ATTACH_TO_DAEMON } wj_daemon_choice;

typedef struct {
    wj_daemon_choice daemon;
    const char *config_file;
    const wj_device *model; // These three override the file, unless they are 0.
    uint32_t gpus;
    uint32_t compute_units;
    wj_target_id target_id; // As --gpu gave it.
    wj_config config;
    bool prints_config;
    wj_watching watching;
    char **program; // With its arguments, ended by NULL. It may be empty.
} wj_options;

// An option of the command itself. Those that it passes on are in protocol/setting_table.h.
typedef struct {
    const char *name;
    const char *value; // What the help calls it. With none, the option is a flag.
    uint32_t limit;    // If set, the value is a number from 1 to this.
    void (*apply)(wj_options *options, const char *value, uint32_t number);
    const char *help;
} wj_option;
