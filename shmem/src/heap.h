// The symmetric heap, and the checks of addresses in it.
#pragma once
#include <stdbool.h>
#include <stddef.h>

void wj_heap_open(void);
void wj_heap_close(void);

size_t wj_heap_offset(const void *address);
// The bytes must lie in one allocation, unless there are none.
bool wj_check_symmetric(const char *call, const void *start, size_t bytes, size_t alignment);
// The local side of a transfer may be any memory, but not a part of the heap that is free.
bool wj_check_local(const char *call, const void *start, size_t bytes);
