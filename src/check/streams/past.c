#include "check/streams/past.h"

#include "util/util.h"

#include <stdatomic.h>

// Twice the time, plus UNSEEN while only releases have had it.
enum { UNSEEN = 1, TICK = 2 };
static _Atomic uint64_t now;

uint64_t wj_time_now(void) {
    uint64_t seen = now;
    return (seen & UNSEEN ? atomic_fetch_and(&now, ~(uint64_t)UNSEEN) : seen) / TICK;
}

static uint64_t advance(uint64_t unseen) {
    uint64_t old = now, next;
    do
        next = (old / TICK + 1) * TICK | unseen;
    while (!atomic_compare_exchange_weak(&now, &old, next));
    return next / TICK;
}

uint64_t wj_time_advance(void) {
    return advance(0);
}

uint64_t wj_time_of_release(void) {
    uint64_t old = now;
    return old & UNSEEN ? old / TICK : advance(UNSEEN);
}

bool wj_past_join(wj_past *past, const wj_past *more) {
    bool adds = more->acquired > past->acquired;
    past->acquired = WJ_MAX(past->acquired, more->acquired);
    for (unsigned i = 0; i < WJ_STREAMS; i++) {
        adds |= more->through[i] > past->through[i];
        past->through[i] = WJ_MAX(past->through[i], more->through[i]);
    }
    return adds;
}
