#include "backend/cpu/jit/write_behind.h"

#include "util/guard.h"
#include "util/util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct entry {
    const wj_cache *cache;
    wj_key key;
    wj_blob blob;
    struct entry *next;
} entry;

static _Atomic(entry *) waiting;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

void wj_write_behind(const wj_cache *cache, wj_key key, wj_blob blob) {
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_begun))
        atexit(wj_write_behind_flush);
    entry *added = wj_allocate(1, sizeof *added);
    *added = (entry){cache, key, blob, waiting};
    while (!atomic_compare_exchange_weak(&waiting, &added->next, added)) {
    }
}

bool wj_write_behind_has_work(void) {
    return waiting;
}

static void store_all(void *list) {
    for (entry *each = list, *next; each; each = next) {
        next = each->next;
        wj_cache_store(each->cache, each->key, each->blob);
        free(each->blob.bytes);
        free(each);
    }
}

void wj_write_behind_flush(void) {
    pthread_mutex_lock(&writing);
    entry *list = atomic_exchange(&waiting, NULL);
    if (list)
        wj_guard_run_apart(store_all, list);
    pthread_mutex_unlock(&writing);
}

void wj_write_behind_reset_after_fork(void) {
    waiting = NULL;
    writing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
