#include "check/streams/past.h"

#include "util/util.h"

static _Atomic uint64_t now;

uint64_t wj_time_now(void) {
    return now;
}

uint64_t wj_time_advance(void) {
    return ++now;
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
