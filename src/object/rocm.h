// The symbols of the program's ROCm: those of HIP, which begin with "hip", and those of ROCr.
#pragma once

#include <stdbool.h>

typedef struct {
    const char *name;
    void *_Atomic address;
} wj_rocm_import;

// NULL if no runtime that defines it is loaded. The first call takes the dynamic loader's lock.
void *wj_rocm_find(wj_rocm_import *symbol);

// For a hook, which cannot go on without the function that it stands in front of.
void *wj_rocm_require(wj_rocm_import *function);

bool wj_hsa_has_code_at(const void *address);
bool wj_hip_has_code_at(const void *address);
