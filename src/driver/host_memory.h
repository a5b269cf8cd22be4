// The program's own memory, as the GPUs see it: SVM ranges and pins together.
#pragma once

#include "util/address_map.h"

// The pager of a GPU's address map. The context is its wj_process_gpu.
wj_pager wj_lease_host_memory;
