// Lifts all the code that a kernel can reach.
#pragma once

#include "compiler/ptx/request.h"
#include "ir/kernel/kernel.h"

// Its blocks are unmasked, and in SSA form. Returns NULL, or a static string that says why the card
// cannot run it. The kernel is to be freed either way.
const char *wj_ptx_lift_kernel(const wj_ptx_request *request, wj_ptx_code code,
                               wj_kernel_ir *kernel, bool *has_untraced_call);
