// The symbols of the program's HSA runtime, ROCr.
#pragma once

#include <stdbool.h>

typedef struct {
    const char *name;
    void *_Atomic address;
} wj_hsa_import;

// NULL if no runtime that defines it is loaded. The first call takes the dynamic loader's lock.
void *wj_hsa_find(wj_hsa_import *symbol);

// For a hook, which cannot go on without the function that it stands in front of.
void *wj_hsa_require(wj_hsa_import *function);

bool wj_hsa_has_code_at(const void *address);
