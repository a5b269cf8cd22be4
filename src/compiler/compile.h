// Compiles a request with LLVM.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The one function of an object. Its code and constants refer to nothing but one another, and only
// by relative address.
#define WJ_UNIT_SYMBOL "unit"

typedef struct {
    void *object; // A relocatable ELF file.
    size_t object_size;
    char *llvm_ir; // These three only if text was asked for.
    char *assembly;
    char *wave_ir;
    char *error;
} wj_compiled;

// Returns false, with `error`, if the request is malformed. One thread at a time.
bool wj_compile(const void *request, size_t size, bool with_text, wj_compiled *out);
void wj_compiled_free(wj_compiled *compiled);
