// Writes a unit as LLVM IR.
#pragma once

#include "compiler/plan/plan.h"
#include "ir/passes/specialise/specialise.h"

#include <llvm-c/Core.h>

// Adds a function, which is a wj_unit_code.
void wj_generate(LLVMModuleRef module, const char *name, const wj_unit *unit, wj_host host);
