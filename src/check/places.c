#include "check/places.h"

#include "check/journal.h"
#include "check/originals.h"
#include "object/loaded.h"
#include "object/modules.h"
#include "util/memo.h"
#include "util/util.h"

#include <fcntl.h>
#include <limits.h>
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

wj_text wj_module_text(const char *name) {
    char path[PATH_MAX];
    return realpath(*name ? name : "/proc/self/exe", path) ? wj_journal_text(path) : 0;
}

static wj_stack_record *make_stack(unsigned room) {
    return wj_allocate(1, sizeof(wj_stack_record) + room * sizeof(wj_code_place));
}

static wj_stack keep_stack(wj_stack_record *record) {
    wj_stack kept = wj_journal_stack(record);
    free(record);
    return kept;
}

wj_stack wj_stack_of_host(const wj_host_stack *stack) {
    if (!stack)
        return 0;
    wj_stack_record *record = make_stack(WJ_HOST_FRAMES);
    record->script = wj_journal_text(stack->script);
    for (void *const *frame = stack->frames; *frame; frame++) {
        const char *call = (const char *)*frame - 1;
        wj_host_module module;
        record->calls[record->count++] =
            wj_host_module_at(call, &module)
                ? (wj_code_place){(uintptr_t)call - module.bias, wj_module_text(module.path), 0}
                : (wj_code_place){.offset = (uintptr_t)call};
    }
    return keep_stack(record);
}

wj_stack wj_stack_of_wave(const wj_kernel_code *kernel, const wj_calls *calls) {
    wj_stack_record *record = make_stack(WJ_MOST_CALLS);
    for (unsigned i = calls ? WJ_MIN(calls->depth, WJ_MOST_CALLS) : 0; i-- > 0;)
        record->calls[record->count++] = wj_gpu_place(kernel, calls->returns[i] - 4);
    return keep_stack(record);
}

uint64_t wj_code_identity(const wj_kernel_code *kernel, uint64_t pc) {
    static wj_memo identities;
    wj_region object, code;
    if (!wj_code_object_at(kernel->memory, pc, &object) ||
        !wj_code_segment_at(kernel->memory, pc, &code))
        return kernel->version;
    wj_memo_key key = {object.base, kernel->version, 0};
    uint64_t *known = wj_memo_find(&identities, key);
    if (known)
        return *known;
    known = wj_allocate(1, sizeof *known);
    *known = XXH3_64bits_withSeed(object.host, code.base + code.size - object.base, object.base);
    return *(uint64_t *)wj_memo_add(&identities, key, known);
}
