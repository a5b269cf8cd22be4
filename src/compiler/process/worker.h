// A process that compiles one request at a time.
#pragma once

#include <stdint.h>

// A request that needs more CPU time than this ends its worker with SIGPROF.
enum { WJ_LONGEST_COMPILE_SECONDS = 120 };

// Takes connections from `orders`, and says there when each is done, until it closes. The first
// answer also accounts for `start_time` nanoseconds of CPU.
_Noreturn void wj_worker_run(int orders, uint64_t start_time);
