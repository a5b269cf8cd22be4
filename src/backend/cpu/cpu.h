// Runs kernels on the pool's threads. It accepts every valid launch, so it is a GPU's last back
// end.
#pragma once

#include "exec/backend.h"

wj_backend *wj_cpu_backend_create(const wj_backend_config *config);
