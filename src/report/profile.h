// Adds up the counts of all processes, by kernel and source line.
#pragma once

#include "report/journals.h"
#include "util/json/json.h"

// X(name, title): the classes of instructions.
// clang-format off
#define WJ_INSTRUCTION_MIX(X)                                                                      \
    X(vector, "vector ALU") X(matrix, "matrix") X(scalar, "scalar ALU") X(control, "control")      \
    X(memory, "vector memory") X(scalar_memory, "scalar memory") X(lds, "LDS")
// clang-format on

// An array of kernels, as docs/profiling.md describes. The program's kernels come first, and
// among them and their lines the busiest.
json_object *wj_profile_of(const wj_journals *journals);
