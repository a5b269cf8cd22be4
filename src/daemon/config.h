// What a daemon serves, and its form as JSON, which is rocjitsu's. See docs/configuration.md.
#pragma once

#include "target/device.h"

#include <stdbool.h>

enum { WJ_SINK_STDERR = 1, WJ_SINK_STDOUT = 2, WJ_SINK_FILE = 4 };

typedef struct {
    wj_device model;
    uint32_t gpus;
    struct json_object *plugins; // Their options, by name.
    unsigned sinks;
    const char *sink_folder;
} wj_config;

wj_config wj_config_default(void);

// Logs the file, the line or key, and the cause of a failure. A target that is not emulated is no
// failure here.
bool wj_config_read(wj_config *config, const char *path);

// The text lasts as long as the process.
const char *wj_config_write(const wj_config *config);

void wj_config_add_plugin(wj_config *config, const char *name);
