// A table that only grows, from keys of three numbers to pointers. Any thread may use it, and a
// lookup takes no lock.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { WJ_MEMO_BITS = 14 };

typedef struct {
    uint64_t a, b, c;
} wj_memo_key;

typedef struct wj_memo_entry {
    wj_memo_key key;
    void *value;
    struct wj_memo_entry *next;
} wj_memo_entry;

// It starts as zeros.
typedef struct {
    _Atomic(wj_memo_entry *) buckets[1 << WJ_MEMO_BITS];
} wj_memo;

static inline _Atomic(wj_memo_entry *) *wj_memo_bucket(wj_memo *memo, wj_memo_key key) {
    uint64_t hash =
        (key.a ^ key.b << 21 ^ key.c << 37 ^ key.c >> 27) * UINT64_C(0x9e3779b97f4a7c15);
    return &memo->buckets[hash >> (64 - WJ_MEMO_BITS)];
}

// NULL if the key has no value.
static inline void *wj_memo_find(wj_memo *memo, wj_memo_key key) {
    const wj_memo_entry *entry =
        atomic_load_explicit(wj_memo_bucket(memo, key), memory_order_acquire);
    for (; entry; entry = entry->next)
        if (entry->key.a == key.a && entry->key.b == key.b && entry->key.c == key.c)
            return entry->value;
    return NULL;
}

// Returns `value`. If two threads add one key at once, the later value hides the earlier.
void *wj_memo_add(wj_memo *memo, wj_memo_key key, void *value);
