"""Compiles a kernel with hipRTC, and runs it."""

import ctypes
import os
from pathlib import Path

import numpy as np
from hip_calls import call, launch

SOURCE = b"""
extern "C" __global__ void row_sums(const int *rows, int *sums) {
    __shared__ int sum;
    if (threadIdx.x == 0)
        sum = 0;
    __syncthreads();
    atomicAdd(&sum, rows[blockIdx.x * blockDim.x + threadIdx.x]);
    __syncthreads();
    sums[blockIdx.x] = sum;
}
"""
compiler = ctypes.CDLL(str(Path(os.environ["HIP_LIBRARY"]).with_name("libhiprtc.so")))
program, size = ctypes.c_void_p(), ctypes.c_size_t()
call("hiprtcCreateProgram", ctypes.byref(program), SOURCE, None, 0, None, None, library=compiler)
call("hiprtcCompileProgram", program, 0, None, library=compiler)
call("hiprtcGetCodeSize", program, ctypes.byref(size), library=compiler)
code = ctypes.create_string_buffer(size.value)
call("hiprtcGetCode", program, code, library=compiler)
rows = np.random.default_rng(1).integers(-1000, 1000, (100, 256), np.int32)
sums = np.zeros(100, np.int32)
launch(code, "row_sums", (100, 1), 256, [rows, sums])
np.testing.assert_array_equal(sums, rows.sum(axis=1))
print("matches the host's")
