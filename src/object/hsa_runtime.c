#include "object/hsa_runtime.h"

#include "util/log.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static bool is_runtime(const struct dl_phdr_info *library) {
    const char *name = strrchr(library->dlpi_name, '/');
    return strstr(name ? name : library->dlpi_name, "libhsa-runtime64");
}

static int find_runtime(struct dl_phdr_info *library, size_t size, void *path) {
    (void)size;
    if (!is_runtime(library))
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

void *wj_hsa_find(wj_hsa_import *symbol) {
    void *address = symbol->address;
    if (address)
        return address;
    address = dlsym(RTLD_NEXT, symbol->name);
    // RTLD_NEXT does not see a library that dlopen loaded privately. The handle is kept either way,
    // so that the address outlives a dlclose.
    const char *path = NULL;
    void *runtime =
        dl_iterate_phdr(find_runtime, (void *)&path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!address && runtime)
        address = dlsym(runtime, symbol->name);
    symbol->address = address;
    return address;
}

void *wj_hsa_require(wj_hsa_import *function) {
    void *address = wj_hsa_find(function);
    if (!address)
        wj_fatal("%s was called, but no HSA runtime that defines it is loaded", function->name);
    return address;
}

static int find_segment(struct dl_phdr_info *library, size_t size, void *address) {
    (void)size;
    for (unsigned i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return is_runtime(library) ? 1 : -1;
    }
    return 0;
}

// dladdr would wait for a thread in dlopen, which may be waiting for this one.
bool wj_hsa_has_code_at(const void *address) {
    return dl_iterate_phdr(find_segment, (void *)address) > 0;
}
