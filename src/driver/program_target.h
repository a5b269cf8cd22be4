// HIP gives up on a program built for another GPU, or for XNACK, without saying so.
#pragma once

#include "target/device.h"

#include <stdbool.h>

// Says whether an executable's HIP code needs XNACK. Logs a hint if none can run on the device.
bool wj_examine_program(const char *executable, const wj_device *device);
