// The probes for an access that leaves its variable, yet stays in valid memory.
#pragma once

#include "check/instrument/pass.h"

// Goes before the access.
void wj_watch_bounds(wj_pass_state *p, wj_node access);
