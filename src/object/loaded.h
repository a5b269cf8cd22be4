// Kernel names, from the code objects that the loader put in GPU memory.
#pragma once

#include "util/address_map.h"

#include <stddef.h>

// Finds the loaded code object that holds `address`.
bool wj_code_object_at(wj_address_map *memory, uint64_t address, wj_region *loaded);

// Likewise its segment that does.
bool wj_code_segment_at(wj_address_map *memory, uint64_t address, wj_region *loaded);

// The dynamic symbol of a kernel descriptor, or "" when it has none. It lasts while the code does.
const char *wj_kernel_symbol(wj_address_map *memory, uint64_t descriptor);

// The mangled name of the kernel that such a symbol describes. Free it.
char *wj_kernel_name(const char *symbol);

// The kernel's name for people: demangled when the process has a C++ runtime. Free it.
char *wj_kernel_title(wj_address_map *memory, uint64_t descriptor);

// Writes "symbol+0xoffset". Code that no dynamic symbol covers, such as a device function, is
// "code", with its offset in the code object.
void wj_name_code(wj_address_map *memory, uint64_t pc, char *name, size_t size);
