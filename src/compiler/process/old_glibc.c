// The static LLVM and C++ libraries want this from glibc 2.36, and wavejit is to run with 2.34.
#include "util/util.h"

#include <stdlib.h>
#include <sys/random.h>

#if __GLIBC_PREREQ(2, 36)
uint32_t arc4random(void) {
    uint32_t value;
    return getrandom(&value, sizeof value, 0) == sizeof value ? value : (uint32_t)wj_now();
}
#endif
