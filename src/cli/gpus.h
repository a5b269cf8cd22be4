// Which GPUs there are, and which suits a program.
#pragma once

#include "base/device.h"

// Prints what `wavejit gpus` shows.
void wj_list_gpus(void);

// The first preset that the program's file has code for, or else the default. The name is looked up
// as a shell would.
const wj_device *wj_gpu_for_program(const char *name);
