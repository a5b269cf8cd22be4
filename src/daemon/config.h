// What a daemon serves.
#pragma once

#include "base/device.h"

typedef struct {
    wj_machine machine;
} wj_config;
