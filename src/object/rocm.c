#include "object/rocm.h"

#include "object/modules.h"
#include "util/log.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#define HSA "libhsa-runtime64"
#define HIP "libamdhip64"

static bool is_named(const char *path, const char *library) {
    const char *name = strrchr(path, '/');
    return strstr(name ? name : path, library);
}

// Replaces the library's name by its path.
static int find_library(struct dl_phdr_info *module, size_t size, void *name) {
    (void)size;
    if (!is_named(module->dlpi_name, *(const char **)name))
        return 0;
    *(const char **)name = module->dlpi_name;
    return 1;
}

void *wj_rocm_find(wj_rocm_import *symbol) {
    void *address = symbol->address;
    if (address)
        return address;
    address = dlsym(RTLD_NEXT, symbol->name);
    // RTLD_NEXT does not see a library that dlopen loaded privately. The handle is kept either way,
    // so that the address outlives a dlclose.
    const char *name = strncmp(symbol->name, "hip", strlen("hip")) == 0 ? HIP : HSA;
    void *runtime =
        dl_iterate_phdr(find_library, (void *)&name) ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!address && runtime)
        address = dlsym(runtime, symbol->name);
    symbol->address = address;
    return address;
}

void *wj_rocm_require(wj_rocm_import *function) {
    void *address = wj_rocm_find(function);
    if (!address)
        wj_fatal("%s was called, but no ROCm library that defines it is loaded", function->name);
    return address;
}

bool wj_hsa_has_code_at(const void *address) {
    wj_host_module module;
    return wj_host_module_at(address, &module) && is_named(module.path, HSA);
}

bool wj_hip_has_code_at(const void *address) {
    wj_host_module module;
    return wj_host_module_at(address, &module) && is_named(module.path, HIP);
}
