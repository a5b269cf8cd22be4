// Turns a whole kernel into a module of PTX, whose entry is named `kernel`:
//
//     lift -> calls -> control flow -> unmask -> SSA -> traits -> demand, ordering -> text
#pragma once

#include "compiler/ptx/request.h"

// Makes a request from a launch's set-up.
wj_ptx_request wj_ptx_request_for(const wj_backend_config *config, const wj_launch *launch,
                                  const wj_setup *setup, const wj_kernel_info *info);

// Gives the text, which the caller frees. Or NULL, and in `problem` a static string that says why.
char *wj_ptx_translate(const wj_ptx_request *request, wj_ptx_code code, wj_ptx_needs *needs,
                       const char **problem);
