// C++ names, for people.
#pragma once

// For a process that may have no C++ runtime of its own. It is cheap after the first call.
void wj_demangle_load_runtime(void);

// Gives a plain copy when the name is not mangled, or the process has no C++ runtime. Free it.
char *wj_demangle(const char *name);
