// In a watched run the command stays as the program's parent, and speaks for all its processes.
#pragma once

#include "cli/watching.h"

// Returns only in the process that is to become the program. The caller ends with the run.
void wj_supervise(wj_watching *watching);
