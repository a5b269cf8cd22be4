// Notes which code has run, and which ways its branches have gone. Each is noted once, and code
// that is compiled afterwards leaves its probe out.
#pragma once

#include "exec/kernel_code.h"
#include "ir/ir.h"

bool wj_is_covered(const wj_kernel_code *kernel, uint64_t pc, wj_probe probe);
void wj_note_covered(const wj_kernel_code *kernel, uint64_t pc, wj_probe probe);

// Names the files of this process, since HIP loads only the code objects that it needs. It looks
// again only when it is given another code object's identity, or 0.
void wj_note_host_files(uint64_t identity);
