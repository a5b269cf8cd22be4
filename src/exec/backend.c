#include "exec/backend.h"

const char wj_not_ready[] = "it is being compiled";
