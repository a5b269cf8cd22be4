#include "util/demangle.h"

#include "util/util.h"

#include <dlfcn.h>
#include <string.h>

#define RUNTIME "libstdc++.so.6"

void wj_demangle_load_runtime(void) {
    static void *library;
    if (!library)
        library = dlopen(RUNTIME, RTLD_LAZY);
}

// ROCr is C++, so its runtime is loaded, though only privately when HIP came through dlopen.
char *wj_demangle(const char *name) {
    // Without the prefix, a C name such as "f" would be read as a type.
    if (strncmp(name, "_Z", 2) != 0)
        return wj_copy_text(name);
    void *library = dlopen(RUNTIME, RTLD_LAZY | RTLD_NOLOAD);
    char *(*function)(const char *, char *, size_t *, int *) =
        dlsym(library ? library : RTLD_DEFAULT, "__cxa_demangle");
    int status;
    char *plain = function ? function(name, NULL, NULL, &status) : NULL;
    if (library)
        dlclose(library);
    return plain ? plain : wj_copy_text(name);
}
