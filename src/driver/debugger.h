// DBG_TRAP in the process of a debugger, which passes it on: see driver/debug_link.h.
#pragma once

#include "driver/handler.h"

wj_kfd_handler wj_kfd_debug;
