// For a function that is compiled for each kind of host vector, and chosen as the program loads.
#pragma once

// ThreadSanitizer has not started yet when the loader chooses among clones.
#if defined(__x86_64__) && !defined(WJ_SANITIZE_THREADS)
#define WJ_FOR_EACH_HOST                                                                           \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define WJ_FOR_EACH_HOST
#endif
