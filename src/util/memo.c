#include "util/memo.h"

#include "util/util.h"

void *wj_memo_add(wj_memo *memo, wj_memo_key key, void *value) {
    _Atomic(wj_memo_entry *) *bucket = wj_memo_bucket(memo, key);
    wj_memo_entry *entry = wj_allocate(1, sizeof *entry);
    *entry = (wj_memo_entry){key, value, atomic_load(bucket)};
    while (!atomic_compare_exchange_weak(bucket, &entry->next, entry)) {
    }
    return value;
}
