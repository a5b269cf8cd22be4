// Names the causes of failures that ROCm itself ends in a bare crash or assertion.
#pragma once

#include <stddef.h>

// As the process opens /dev/kfd.
void wj_check_host_for_runtime(void);

// After an anonymous mapping of `bytes` has failed. It leaves errno alone.
void wj_explain_refused_mapping(size_t bytes);
