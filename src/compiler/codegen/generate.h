// Writes a unit as LLVM IR.
#pragma once

#include "compiler/plan.h"
#include "ir/specialise.h"

#include <llvm-c/Core.h>

// Adds the function WJ_UNIT_SYMBOL, a wj_unit_code.
void wj_generate(LLVMModuleRef module, const wj_unit *unit, wj_host host);
