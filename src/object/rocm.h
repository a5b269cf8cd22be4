// The symbols of the program's ROCm: those of HIP, which begin with "hip", and those of ROCr.
#pragma once

#include <stdbool.h>

// A process may hold several HIPs, as when one of its libraries was built for another release.
enum { WJ_MOST_HIPS = 4 };

typedef struct {
    const char *name;
    void *_Atomic addresses[WJ_MOST_HIPS];
} wj_rocm_import;

// From now on this thread finds the HIP that the loader would have bound the code there to.
void wj_hip_is_called_from(const void *code);
void wj_forget_hip_callers(void); // When a module goes, since another may take its place.

// NULL if no runtime that defines it is loaded. The first call takes the dynamic loader's lock.
void *wj_rocm_find(wj_rocm_import *symbol);

// For a hook, which cannot go on without the function that it stands in front of.
void *wj_rocm_require(wj_rocm_import *function);

bool wj_hsa_has_code_at(const void *address);
bool wj_hip_has_code_at(const void *address);
