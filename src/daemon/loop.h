// The daemon's loop: it admits clients, answers them, and drops those that go.
#pragma once

#include "daemon/server.h"

// From now on, the signals that end a daemon wait for wj_server_run.
void wj_server_hold_signals(void);

// Returns once the owners and every client are gone, or at such a signal. A failure is logged.
bool wj_server_run(wj_server *server);
