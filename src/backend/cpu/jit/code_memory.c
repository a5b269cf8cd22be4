// A chunk is mapped twice, once to write and once to run, so that code can be added beside code
// that is running. Shared anonymous memory needs no descriptor, and is a kind for which perf reads
// a symbol map. Where a mapping cannot be doubled, each piece of code gets pages of its own.
#include "backend/cpu/jit/code_memory.h"

#include "util/util.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CHUNK_BYTES = 2 << 20 };

typedef struct gap {
    size_t start;
    size_t end;
    struct gap *next;
} gap;

typedef struct chunk {
    char *executable;
    char *writable;
    size_t size;
    gap *gaps; // In order, and never adjacent.
    struct chunk *next;
} chunk;

static chunk *chunks;

static gap *new_gap(size_t start, size_t end, gap *next) {
    gap *made = wj_allocate(1, sizeof *made);
    *made = (gap){start, end, next};
    return made;
}

static void drop_gap(gap **link) {
    gap *dropped = *link;
    *link = dropped->next;
    free(dropped);
}

static chunk *add_chunk(size_t size) {
    char *writable = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (writable == MAP_FAILED)
        return NULL;
    madvise(writable, size, MADV_DONTFORK);
    char *executable = mremap(writable, 0, size, MREMAP_MAYMOVE);
    if (executable == MAP_FAILED || mprotect(executable, size, PROT_READ | PROT_EXEC) < 0) {
        if (executable != MAP_FAILED)
            munmap(executable, size);
        munmap(writable, size);
        return NULL;
    }
    chunk *added = wj_allocate(1, sizeof *added);
    *added = (chunk){executable, writable, size, new_gap(0, size, NULL), chunks};
    return chunks = added;
}

static char *add_to(chunk *in, const void *bytes, size_t size) {
    size_t room = wj_round_up(size, WJ_CODE_ALIGNMENT);
    for (gap **link = &in->gaps; *link; link = &(*link)->next) {
        size_t start = (*link)->start;
        if ((*link)->end - start < room)
            continue;
        (*link)->start += room;
        if ((*link)->start == (*link)->end)
            drop_gap(link);
        memcpy(in->writable + start, bytes, size);
        return in->executable + start;
    }
    return NULL;
}

static char *add_alone(const void *bytes, size_t size) {
    char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        return NULL;
    memcpy(code, bytes, size);
    if (mprotect(code, size, PROT_READ | PROT_EXEC) == 0)
        return code;
    munmap(code, size);
    return NULL;
}

void *wj_code_memory_add(const void *bytes, size_t size) {
    char *code = NULL;
    for (chunk *in = chunks; in && !code; in = in->next)
        code = add_to(in, bytes, size);
    if (!code) {
        chunk *fresh = add_chunk(wj_round_up(size, CHUNK_BYTES));
        code = fresh ? add_to(fresh, bytes, size) : add_alone(bytes, size);
    }
    if (code)
        __builtin___clear_cache(code, code + size);
    return code;
}

// Returns the gap that now holds the range.
static const gap *open_gap(chunk *in, size_t start, size_t end) {
    gap **link = &in->gaps;
    while (*link && (*link)->end < start)
        link = &(*link)->next;
    if (*link && (*link)->end == start)
        (*link)->end = end;
    else
        *link = new_gap(start, end, *link);
    gap *opened = *link;
    if (opened->next && opened->next->start == end) {
        opened->end = opened->next->end;
        drop_gap(&opened->next);
    }
    return opened;
}

// Returns whether the chunk is now empty.
static bool remove_from(chunk *in, size_t start, size_t size) {
    size_t page = (size_t)getpagesize(), end = start + wj_round_up(size, WJ_CODE_ALIGNMENT);
    const gap *around = open_gap(in, start, end);
    size_t first = WJ_MAX(wj_round_up(around->start, page), start / page * page);
    size_t last = WJ_MIN(around->end / page * page, wj_round_up(end, page));
    if (first < last)
        madvise(in->writable + first, last - first, MADV_REMOVE);
    return around->end - around->start == in->size;
}

void wj_code_memory_remove(void *code, size_t size) {
    chunk **link = &chunks;
    while (*link && (uintptr_t)code - (uintptr_t)(*link)->executable >= (*link)->size)
        link = &(*link)->next;
    chunk *in = *link;
    if (!in) {
        munmap(code, size);
    } else if (remove_from(in, (size_t)((char *)code - in->executable), size)) {
        *link = in->next;
        munmap(in->executable, in->size);
        munmap(in->writable, in->size);
        free(in->gaps);
        free(in);
    }
}

void wj_code_memory_forget(void) {
    chunks = NULL;
}
