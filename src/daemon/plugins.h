// Loads the configuration's plugins, gives them their sinks, and passes events on.
#pragma once

#include "daemon/config.h"
#include "protocol/activity.h"

#include <sys/types.h>

typedef struct wj_plugins wj_plugins;

// Returns NULL, having logged why, if one cannot start.
wj_plugins *wj_plugins_start(const wj_config *config);
void wj_plugins_stop(wj_plugins *plugins);

// The WJ_REPORT bits of what they want to hear.
uint32_t wj_plugins_interests(const wj_plugins *plugins);

// `name` must last until the client leaves.
void wj_plugins_join(wj_plugins *plugins, uint32_t account, pid_t pid, const char *name);
void wj_plugins_leave(wj_plugins *plugins, uint32_t account);
void wj_plugins_report(wj_plugins *plugins, uint32_t account, const wj_kernel_report *kernel);
