// C++ names, for people.
#pragma once

#include <stddef.h>

// For a process that may have no C++ runtime of its own. It is cheap after the first call.
void wj_demangle_load_runtime(void);

// Gives a plain copy when the name is not mangled, or the process has no C++ runtime. Free it.
char *wj_demangle(const char *name);

// Drops a kernel's return type and parameters, in place. While it has more than `width` bytes, its
// template arguments become "...", the innermost first, and at last its end does.
void wj_shorten_name(char *name, size_t width);
// Finds the demangler now, so that later calls need not wait for the loader's lock.
void wj_demangle_prepare(void);
