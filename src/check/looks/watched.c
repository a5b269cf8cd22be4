#include "check/looks/watched.h"

#include "check/journal.h"
#include "check/source_lines.h"
#include "util/memo.h"
#include "util/util.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// For each stack that has allocated, the watches whose lines are in it.
static wj_memo stacks;

typedef struct {
    uint64_t base, size;
    const wj_host_stack *stack;
    unsigned watches;
} piece;

static struct {
    pthread_rwlock_t lock;
    piece *list;
    size_t count;
} named = {.lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};

static _Thread_local int hip_calls;

// Each of Python's frames ends in its file and its line, on lines of their own.
static bool script_has(const char *script, const char *line) {
    const char *colon = strrchr(line, ':');
    char *end = wj_format("%.*s\n%s\n", (int)(colon - line), line, colon + 1);
    bool has = false;
    for (const char *at = script; at && (at = strstr(at, end)); at++)
        has |= at > script && strchr("/\n", at[-1]);
    free(end);
    return has;
}

static unsigned watches_in(const wj_host_stack *stack) {
    const wj_looks *looks = &wj_run()->looks;
    wj_memo_key key = {(uintptr_t)stack, 0, 0};
    const unsigned *known = wj_memo_find(&stacks, key);
    if (known)
        return *known;
    unsigned *found = wj_allocate(1, sizeof *found);
    for (unsigned i = 0; i < looks->watch_count; i++) {
        const char *line = looks->watches[i].line;
        if (*line && (script_has(stack->script, line) || wj_has_call_at(stack, line)))
            *found |= 1U << i;
    }
    return *(const unsigned *)wj_memo_add(&stacks, key, found);
}

void wj_watch_hip_call(bool begins) {
    hip_calls += begins ? 1 : -1;
}

static void replace(piece made) {
    pthread_rwlock_wrlock(&named.lock);
    size_t kept = 0;
    for (const piece *each = named.list; each < named.list + named.count; each++)
        if (each->base >= made.base + made.size || made.base >= each->base + each->size)
            named.list[kept++] = *each;
    named.count = kept;
    if (made.watches) {
        named.list = wj_reallocate(named.list, kept + 1, sizeof made);
        named.list[named.count++] = made;
    }
    pthread_rwlock_unlock(&named.lock);
}

void wj_watch_if_named(uint64_t base, uint64_t size, bool is_from_hip) {
    if (!wj_run_watches(WJ_WATCH_WRITES) || !size)
        return;
    const wj_host_stack *stack = is_from_hip || !hip_calls ? wj_host_stack_here() : NULL;
    piece made = {base, size, stack, stack ? watches_in(stack) : 0};
    for (unsigned i = 0; i < WJ_MOST_LOOKS; i++)
        if (made.watches >> i & 1)
            wj_journal_note_look(WJ_MOST_LOOKS + i, wj_run()->looks.watches[i].start < size
                                                        ? WJ_LOOK_HAS_TARGET
                                                        : WJ_LOOK_IS_NEAR);
    replace(made);
}

void wj_unwatch(uint64_t base) {
    if (wj_run_watches(WJ_WATCH_WRITES))
        replace((piece){.base = base, .size = 1});
}

static piece piece_at(uint64_t address) {
    piece found = {0};
    pthread_rwlock_rdlock(&named.lock);
    for (const piece *each = named.list; each < named.list + named.count; each++)
        if (address - each->base < each->size)
            found = *each;
    pthread_rwlock_unlock(&named.lock);
    return found;
}

unsigned wj_watches_of(uint64_t address, unsigned bytes, wj_allocation *allocation) {
    const wj_looks *looks = &wj_run()->looks;
    piece in = piece_at(address);
    unsigned met = 0;
    for (unsigned i = 0; i < looks->watch_count; i++) {
        const wj_watched_bytes *watch = &looks->watches[i];
        uint64_t from = address - (*watch->line ? in.base : 0);
        if ((!*watch->line || in.watches >> i & 1) &&
            (from < watch->start ? watch->start - from < bytes
                                 : from - watch->start < watch->bytes))
            met |= 1U << i;
    }
    if (met && (in.size || !wj_allocation_near(address, allocation) ||
                address - allocation->base >= allocation->size || allocation->state != WJ_LIVE))
        *allocation = (wj_allocation){.base = in.base, .size = in.size, .made = in.stack};
    return met;
}
