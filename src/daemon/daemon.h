// Starts the process that owns what is device-wide.
#pragma once

#include "base/device.h"

#include <limits.h>
#include <stdbool.h>

// Starts a daemon that serves until the calling process and all clients are gone, and then removes
// its folder. It is ready on return, and the caller's wait() never sees it. A failure is logged.
bool wj_daemon_start_private(const wj_machine *machine, char folder[PATH_MAX]);
