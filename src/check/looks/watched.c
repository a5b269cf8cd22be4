#include "check/looks/watched.h"

#include "check/journal.h"
#include "check/source_lines.h"
#include "util/memo.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

// For each stack that has allocated, the watches whose lines are in it.
static wj_memo stacks;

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

void wj_watch_if_named(const wj_allocation *made) {
    const wj_looks *looks = &wj_run()->looks;
    wj_memo_key key = {(uintptr_t)made->made, 0, 0};
    if (!made->made || wj_memo_find(&stacks, key))
        return;
    unsigned *named = wj_allocate(1, sizeof *named);
    for (unsigned i = 0; i < looks->watch_count; i++) {
        const char *line = looks->watches[i].line;
        if (*line && (script_has(made->made->script, line) || wj_has_call_at(made->made, line))) {
            *named |= 1U << i;
            wj_journal_note_look(WJ_MOST_LOOKS + i, WJ_LOOK_HAS_TARGET);
        }
    }
    wj_memo_add(&stacks, key, named);
}

unsigned wj_watches_of(uint64_t address, unsigned bytes, wj_allocation *allocation) {
    static _Thread_local wj_allocation last;
    static _Thread_local uint64_t generation;
    const wj_looks *looks = &wj_run()->looks;
    if (address - last.base >= last.size || generation != wj_allocations_generation()) {
        generation = wj_allocations_generation();
        if (!wj_allocation_near(address, &last) || address - last.base >= last.size ||
            last.state != WJ_LIVE)
            last = (wj_allocation){0};
    }
    const unsigned *named = wj_memo_find(&stacks, (wj_memo_key){(uintptr_t)last.made, 0, 0});
    unsigned met = 0;
    for (unsigned i = 0; i < looks->watch_count; i++) {
        const wj_watched_bytes *watch = &looks->watches[i];
        uint64_t from = address - (*watch->line ? last.base : 0);
        if ((!*watch->line || (named && *named >> i & 1)) &&
            (from < watch->start ? watch->start - from < bytes
                                 : from - watch->start < watch->bytes))
            met |= 1U << i;
    }
    if (met)
        *allocation = last;
    return met;
}
