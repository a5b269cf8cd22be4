// Executable memory. The caller serialises these calls.
#pragma once

#include "protocol/blob.h"

#include <stddef.h>

// Returns an executable copy, or NULL with errno set.
void *wj_code_memory_add(const void *bytes, size_t size);
void wj_code_memory_remove(void *code, size_t size);

// For a forked child, which does not inherit the memory.
void wj_code_memory_forget(void);
