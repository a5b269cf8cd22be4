// Overruns from one private array into the rest of its frame. report/subscripts.h explains how
// their bounds are known.
#pragma once

#include "check/memory/neighbours.h"

// Reads the kernel's code object. Says whether any access in it has such bounds.
bool wj_find_private_arrays(const wj_kernel_code *kernel, uint64_t entry);
// That of an instruction in an object that has been read, or NULL.
const wj_subscript_record *wj_private_array_of(uint64_t identity, uint64_t pc);

void wj_report_private_overrun(wj_side side, const wj_straying *lanes, unsigned bytes,
                               uint32_t private_bytes);
