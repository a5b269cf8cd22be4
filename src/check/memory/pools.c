#include "check/memory/pools.h"

#include "check/journal.h"
#include "util/memo.h"
#include "util/pattern.h"
#include "util/util.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *files;
    uint64_t granule;
} pools[] = {
#define X(name, files, granule, remedy) {name, files, granule},
    WJ_KNOWN_POOLS(X)
#undef X
};

static bool is_switched_off(const char *pool) {
    static const char *const switches[][3] = {
#define X(name, variable, off) {name, variable, off},
        WJ_POOL_SWITCHES(X)
#undef X
    };
    for (size_t i = 0; i < WJ_COUNT(switches); i++)
        if (!strcmp(switches[i][0], pool) && !strcmp(getenv(switches[i][1]) ?: "", switches[i][2]))
            return true;
    return false;
}

// A bit for each.
static unsigned frameworks_in(const wj_host_stack *stack) {
    static wj_memo known;
    wj_memo_key key = {(uintptr_t)stack, 0, 0};
    unsigned *found = wj_memo_find(&known, key);
    if (found)
        return *found;
    found = wj_allocate(1, sizeof *found);
    Dl_info place;
    for (void *const *frame = stack->frames; *frame && !*found; frame++)
        for (unsigned i = 0; i < WJ_COUNT(pools) && dladdr(*frame, &place); i++)
            *found |= (unsigned)wj_matches_any(pools[i].files, place.dli_fname) << i;
    return *(unsigned *)wj_memo_add(&known, key, found);
}

void wj_note_pool(const wj_host_stack *stack, uint64_t size) {
    unsigned frameworks = frameworks_in(stack);
    for (unsigned i = 0; i < WJ_COUNT(pools); i++)
        if (frameworks >> i & 1 && size % pools[i].granule == 0 && !is_switched_off(pools[i].name))
            wj_journal_note_pool(i);
}
