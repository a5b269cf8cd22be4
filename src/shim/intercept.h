// How a libc function is intercepted.
#pragma once

#include <dlfcn.h>

// Starts the definition of an exported function. It gets libc's name from the assembler, so that it
// stays free of the attributes and parameter names in libc's headers, such as "never null".
#define WJ_INTERCEPT(type, name, ...)                                                              \
    __attribute__((visibility("default"))) type wj_intercept_##name(__VA_ARGS__) __asm__(#name);   \
    type wj_intercept_##name(__VA_ARGS__)

// For a function whose code a program may find with dlsym and overwrite, as Open MPI does. Linked
// callers ask for glibc's version, which dlsym does not see. It finds a second entry, with room for
// the program's jump. versions.map must name the function.
#define WJ_INTERCEPT_OVERWRITTEN(type, name, arguments, ...)                                       \
    __attribute__((visibility("default"))) type wj_intercept_##name(__VA_ARGS__);                  \
    __asm__(".symver wj_intercept_" #name ", " #name "@GLIBC_2.2.5");                              \
    __attribute__((visibility("default"), patchable_function_entry(32))) type wj_by_name_##name(   \
        __VA_ARGS__) __asm__(#name);                                                               \
    type wj_by_name_##name(__VA_ARGS__) {                                                          \
        return wj_intercept_##name arguments;                                                      \
    }                                                                                              \
    type wj_intercept_##name(__VA_ARGS__)

typedef struct {
    const char *name;
    void *_Atomic function;
} wj_next_function;

// The function that would have been called without wavejit. next.c looks them all up at the start,
// but other libraries' constructors call in before this library's own.
#define WJ_NEXT(symbol)                                                                            \
    ({                                                                                             \
        static wj_next_function slot                                                               \
            __attribute__((section("wj_next"), used, aligned(8))) = {.name = #symbol};             \
        void *next = slot.function;                                                                \
        if (!next)                                                                                 \
            slot.function = next = dlsym(RTLD_NEXT, #symbol);                                      \
        (__typeof__(&wj_intercept_##symbol))next;                                                  \
    })
