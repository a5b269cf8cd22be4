// How a libc function is intercepted.
#pragma once

#include <dlfcn.h>

// Starts the definition of an exported function. It gets libc's name from the assembler, so that it
// stays free of the attributes and parameter names in libc's headers, such as "never null".
#define WJ_INTERCEPT(type, name, ...)                                                              \
    __attribute__((visibility("default"))) type wj_intercept_##name(__VA_ARGS__) __asm__(#name);   \
    type wj_intercept_##name(__VA_ARGS__)

// The function that would have been called without wavejit. It is looked up on first use, because
// other libraries' constructors call in before this library's own.
#define WJ_NEXT(name)                                                                              \
    ({                                                                                             \
        static void *_Atomic cached;                                                               \
        void *next = cached;                                                                       \
        if (!next)                                                                                 \
            cached = next = dlsym(RTLD_NEXT, #name);                                               \
        (__typeof__(&wj_intercept_##name))next;                                                    \
    })
