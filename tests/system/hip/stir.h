// A kernel for the programs that test the runtime. Its applications do not commute, so a wrong
// order shows as surely as a lost one.
#pragma once
#include "check.h"

__global__ void stir(unsigned *values, unsigned count, unsigned salt) {
    if (global_id() < count)
        values[global_id()] = mix(values[global_id()] + salt);
}

inline void stir_on_gpu(unsigned *values, unsigned count, unsigned salt,
                        hipStream_t stream = nullptr) {
    stir<<<blocks_for(count), 256, 0, stream>>>(values, count, salt);
    HIP(hipGetLastError());
}

inline std::vector<unsigned> stirred(const std::vector<unsigned> &values, unsigned salt) {
    return tabulate(values.size(), [&](unsigned i) { return mix(values[i] + salt); });
}
