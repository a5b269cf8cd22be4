// The calling thread's frames in CPython 3.11 to 3.14.
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool wj_is_in_python(const void *code);

// Writes three lines for each, from the innermost out: the function, the file and the line's
// number. Says whether there were any.
bool wj_write_python_frames(char *text, size_t size);
