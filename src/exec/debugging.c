#include "exec/debugging.h"

wj_debugging_state wj_debugging;
