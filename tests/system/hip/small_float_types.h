// HIP's headers for small floats, which only the newest stack has.
#pragma once

#if __has_include(<hip/hip_ext_ocp.h>)
#include <hip/hip_bf16.h>
#include <hip/hip_ext_ocp.h>
#include <hip/hip_fp8.h>
#endif
