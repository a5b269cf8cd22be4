// Starts or joins the process that owns what is device-wide. Failures are logged.
#pragma once

#include "daemon/config.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

// Makes this process the shared daemon, until SIGTERM or SIGINT.
bool wj_daemon_serve(const wj_config *config);

// These give the folder of a daemon that is ready, and that will outlive the calling process, its
// descendants and all clients. The caller's wait() never sees it.
bool wj_daemon_start_private(const wj_config *config, char folder[PATH_MAX]);
bool wj_daemon_start_shared(const wj_config *config, char folder[PATH_MAX]);
bool wj_daemon_attach(char folder[PATH_MAX]);

// Likewise for `owner`, with the daemon of a job, which the first to ask for it starts.
bool wj_daemon_join_job(const wj_config *config, uint64_t job, pid_t owner, char folder[PATH_MAX]);

// Connects to the daemon in a folder, or in the runtime folder for NULL. Returns -1 if it cannot.
int wj_daemon_connect(const char *name, char folder[PATH_MAX]);
