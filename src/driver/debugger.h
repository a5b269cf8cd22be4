// DBG_TRAP in the process of a debugger, which passes it on: see driver/debug_link.h.
#pragma once

#include "driver/handler.h"

#include <sys/types.h>

wj_kfd_handler wj_kfd_debug;

// Before a running process is stopped, so that none of its threads has the GPU's locks then.
void wj_give_notice_of_debugger(pid_t pid);
