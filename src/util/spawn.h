// Starts wavejit's other executables from inside a program, whose wait() never sees them.
#pragma once

#include <stdbool.h>

// The new process has `control` as its input, and neither LD_PRELOAD nor the program's other
// descriptors, except for its output if asked. Gives 0 or an errno value.
int wj_spawn(char *const arguments[], int control, bool with_output);
