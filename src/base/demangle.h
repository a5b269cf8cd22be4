// C++ names, for people.
#pragma once

// Gives a plain copy when the name is not mangled, or the process has no C++ runtime. Free it.
char *wj_demangle(const char *name);
