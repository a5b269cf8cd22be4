// HIP gives up on a program built for another GPU without saying which. This says which.
#pragma once

#include "target/device.h"

// Logs a hint if the executable holds HIP code, but none that can run on the device.
void wj_hint_at_other_target(const char *executable, const wj_device *device);
