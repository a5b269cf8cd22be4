// A file as bytes. It is mapped, so only the pages that a reader touches cost anything.
#pragma once

#include "object/bytes.h"

// Returns false, with errno set, unless it is a regular file that can be read.
bool wj_map_file(const char *path, wj_bytes *file);
void wj_unmap_file(wj_bytes file);
