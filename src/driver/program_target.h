// HIP gives up on a program built for another GPU, or for XNACK, without saying so.
#pragma once

#include "target/target_id.h"

// Says what an executable's HIP code needs of XNACK. Logs a hint if none can run on the device.
wj_feature wj_examine_program(const char *executable, const wj_device *device);
