// Turns a relocatable ELF object into bytes that run at any multiple of 64.
#pragma once

#include "protocol/blob.h"
#include "protocol/compiler_link.h"

// The blob's entry is WJ_UNIT_SYMBOL. Anything but code, constants and relative references between
// them fails, with its name in `problem`.
bool wj_link(const void *object, size_t size, wj_blob *blob, char problem[WJ_PROBLEM_BYTES]);
