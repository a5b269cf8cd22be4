// Decides whether the files that a run is to write may be written.
#pragma once

#include "cli/watching.h"

// The path of an output, with any "%p" filled in, or NULL if it was not asked for. Free it.
char *wj_output_path(const wj_watching *watching, wj_output output);

// Whether it can be written, and is nothing else that the run needs. It changes no file, and logs
// a refusal.
bool wj_output_is_allowed(const wj_watching *watching, wj_output output);

// The descriptor of standard output or error, if that is what the path names, or -1.
int wj_standard_stream_at(const char *path);
