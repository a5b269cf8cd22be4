// Checks of wavejit's own invariants, for builds without NDEBUG. The sanitizers' builds are such.
#pragma once

#include "util/log.h"

#ifdef NDEBUG
enum { WJ_ASSERTS = 0 };
#else
enum { WJ_ASSERTS = 1 };
#endif

// The condition is always compiled, but only those builds evaluate it.
#define WJ_ASSERT(condition)                                                                       \
    (!WJ_ASSERTS || (condition)                                                                    \
         ? (void)0                                                                                 \
         : wj_fatal("internal error: %s:%d: %s does not hold", __FILE__, __LINE__, #condition))
