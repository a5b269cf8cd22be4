#include "check/places.h"

#include "check/journal.h"
#include "check/originals.h"
#include "object/loaded.h"
#include "util/memo.h"
#include "util/util.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_SYMBOL = 4096 };

wj_text wj_kernel_text(const wj_kernel_code *kernel) {
    static wj_memo names;
    wj_memo_key key = {kernel->descriptor, kernel->version, 0};
    const char *name = wj_memo_find(&names, key);
    if (!name)
        name = wj_memo_add(&names, key,
                           wj_kernel_name(wj_kernel_symbol(kernel->memory, kernel->descriptor)));
    return wj_journal_text(name);
}

// It is named by its content, so processes share one copy, which only appears when it is whole.
// Gives its path, or "" if there is no room for it.
static char *save(const void *bytes, size_t size) {
    char *path =
        wj_format("%s/code-%016llx", wj_run_folder(), (unsigned long long)XXH64(bytes, size, 0));
    if (access(path, F_OK) == 0)
        return path;
    char *partial = wj_format("%s.%d", path, gettid());
    int file = size > wj_largest_file() ? -1 : open(partial, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size || rename(partial, path) < 0) {
        unlink(partial);
        *path = '\0';
    }
    if (file >= 0)
        close(file);
    free(partial);
    return path;
}

static const char *saved_copy(const wj_kernel_code *kernel, const wj_region *loaded) {
    static wj_memo copies;
    wj_memo_key key = {loaded->base, kernel->version, 0};
    const char *path = wj_memo_find(&copies, key);
    if (path)
        return path;
    size_t size;
    void *bytes = wj_read_original(loaded, &size);
    path = wj_memo_add(&copies, key, bytes ? save(bytes, size) : "");
    free(bytes);
    return path;
}

wj_code_place wj_gpu_place(const wj_kernel_code *kernel, uint64_t pc) {
    char symbol[LONGEST_SYMBOL];
    wj_region loaded;
    wj_code_place place = {.offset = pc};
    const char *file = "";
    if (wj_code_object_at(kernel->memory, pc, &loaded)) {
        place.offset -= loaded.base;
        file = saved_copy(kernel, &loaded);
    }
    if (*file) {
        place.file = wj_journal_text(file);
    } else {
        wj_name_code(kernel->memory, pc, symbol, sizeof symbol);
        place.symbol = wj_journal_text(symbol);
    }
    return place;
}

static int find_module(struct dl_phdr_info *module, size_t size, void *result) {
    (void)size;
    wj_code_place *place = result;
    for (const Elf64_Phdr *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD ||
            place->offset - module->dlpi_addr - segment->p_vaddr >= segment->p_memsz)
            continue;
        char path[PATH_MAX];
        if (realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", path))
            place->file = wj_journal_text(path);
        place->offset -= module->dlpi_addr;
        return 1;
    }
    return 0;
}

wj_code_place wj_host_place(const void *return_address) {
    wj_code_place place = {.offset = (uintptr_t)return_address - 1};
    dl_iterate_phdr(find_module, &place);
    return place;
}
