// Tells builds apart, by a hash of the GNU build id that the linker gave them.
#pragma once

#include <stdint.h>

// Of the library or program that this code is linked into. Both give 0 when there is none.
uint64_t wj_own_build_id(void);
uint64_t wj_file_build_id(const char *path);
