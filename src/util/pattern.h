// The patterns that users give for names and paths.
#pragma once

#include <stdbool.h>

// Whether the pattern occurs in the text. `*` stands for anything, and `^` and `$` tie it to the
// ends.
bool wj_matches(const char *pattern, const char *text);

// Likewise for a list, in which a line feed ends each.
bool wj_matches_any(const char *patterns, const char *text);
