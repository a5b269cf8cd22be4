#include "object/rocm.h"

#include "object/modules.h"
#include "util/log.h"
#include "util/util.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

#define HSA "libhsa-runtime64"
#define HIP "libamdhip64"

static bool is_named(const char *path, const char *library) {
    const char *name = strrchr(path, '/');
    return strstr(name ? name : path, library);
}

// The libraries of one name, in the order of their loading.
typedef struct {
    const char *name;
    const char *marked; // The path of any module.
    unsigned count, before_marked;
    const char *paths[WJ_MOST_HIPS];
} libraries;

static int note_library(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    libraries *found = context;
    if (module->dlpi_name == found->marked)
        found->before_marked = found->count;
    if (is_named(module->dlpi_name, found->name) && found->count < WJ_MOST_HIPS)
        found->paths[found->count++] = module->dlpi_name;
    return 0;
}

static libraries find_libraries(const char *name, const char *marked) {
    libraries found = {.name = name, .marked = marked};
    dl_iterate_phdr(note_library, &found);
    return found;
}

// Gives their count if it is in none of them.
static unsigned index_of(const libraries *among, const void *address) {
    wj_host_module module = {0};
    unsigned index = 0;
    while (index < among->count &&
           !(wj_host_module_at(address, &module) && module.path == among->paths[index]))
        index++;
    return index;
}

// The loader prefers one that was already global to the module's own.
static unsigned hip_of(const wj_host_module *module) {
    libraries hips = find_libraries(HIP, module->path);
    if (hips.count < 2)
        return 0;
    void *handle = dlopen(*module->path ? module->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    unsigned own = handle ? index_of(&hips, dlsym(handle, "hipInit")) : hips.count;
    unsigned global = index_of(&hips, dlsym(RTLD_NEXT, "hipInit"));
    if (handle)
        dlclose(handle);
    return (global < hips.before_marked || own == hips.count ? global : own) % hips.count;
}

typedef struct caller {
    uintptr_t start, end;
    unsigned hip;
    struct caller *next;
} caller;

static _Atomic(caller *) callers;
static _Thread_local unsigned chosen_hip;

// Other threads may be reading the list, so it is not freed.
void wj_forget_hip_callers(void) {
    callers = NULL;
}

void wj_hip_is_called_from(const void *code) {
    caller *known = callers;
    while (known && (uintptr_t)code - known->start >= known->end - known->start)
        known = known->next;
    wj_host_module module;
    if (!known && wj_host_module_at(code, &module)) {
        known = wj_allocate(1, sizeof *known);
        *known = (caller){module.start, module.end, hip_of(&module), callers};
        while (!atomic_compare_exchange_weak(&callers, &known->next, known)) {
        }
    }
    chosen_hip = known ? known->hip : 0;
}

void *wj_rocm_find(wj_rocm_import *symbol) {
    bool is_hip = strncmp(symbol->name, "hip", strlen("hip")) == 0;
    unsigned index = is_hip ? chosen_hip : 0;
    void *address = symbol->addresses[index];
    if (address)
        return address;
    address = dlsym(RTLD_NEXT, symbol->name);
    // RTLD_NEXT does not see a library that dlopen loaded privately. The handle is kept either way,
    // so that the address outlives a dlclose.
    libraries loaded = find_libraries(is_hip ? HIP : HSA, NULL);
    void *runtime =
        index < loaded.count ? dlopen(loaded.paths[index], RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (runtime && (!address || (is_hip && index_of(&loaded, address) < loaded.count)))
        address = dlsym(runtime, symbol->name);
    symbol->addresses[index] = address;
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
