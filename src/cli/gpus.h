// Which GPUs there are, and which suits a program.
#pragma once

#include "target/device.h"

#include <limits.h>
#include <stdbool.h>

// `wavejit gpus`. Returns the exit status.
int wj_gpus_command(char **arguments);

// The first preset that the program's file has code for, or else the default. The name is looked up
// as a shell would.
const wj_device *wj_gpu_for_program(const char *name);

// The file that execvp would run.
bool wj_find_program(const char *name, char path[PATH_MAX]);
