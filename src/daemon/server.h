// The daemon's loop: it admits clients, answers them, and closes the accounts of those that go.
#pragma once

#include "base/compiler_link.h"
#include "base/device.h"

#include <sys/types.h>

typedef struct {
    const wj_machine *machine;
    wj_compiler *compiler;
    int listener;
    pid_t owner;     // The launched process.
    int owner_pidfd; // -1 where the kernel has none.
} wj_server_config;

// Returns once the owner and every client are gone, or at SIGTERM or SIGINT.
void wj_server_run(const wj_server_config *config);
