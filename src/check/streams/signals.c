#include "check/streams/signals.h"

#include "check/streams/streams.h"
#include "util/util.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { RECENT_COPIES = 256 };

typedef struct {
    uint64_t address;
    enum { NO_HANDLER, TIDIES, MAY_WAKE } handler;
    wj_hip_stream stream; // That a handler tidies.
    bool feeds_copy;
    wj_past past;
} followed;

typedef struct {
    uint64_t destination, size, completion;
    const wj_host_stack *stack;
} copy;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *signals;         // A tsearch tree.
static wj_past before_copies; // An engine takes all streams' copies in one order.
static copy copies[RECENT_COPIES];
static uint64_t copy_count;

static _Thread_local struct {
    unsigned depth;
    wj_call_kind kind;
    wj_hip_stream stream;
    bool has_looked, has_news, has_given_work;
    wj_past found;
} call;

static int by_address(const void *a, const void *b) {
    uint64_t left = ((const followed *)a)->address, right = ((const followed *)b)->address;
    return (left > right) - (left < right);
}

// Takes the lock.
static followed *lock_signal(uint64_t address) {
    pthread_mutex_lock(&lock);
    followed **node = (followed **)tfind(&address, &signals, by_address);
    return node ? *node : NULL;
}

void wj_signal_follow(uint64_t signal) {
    if (!lock_signal(signal)) {
        followed *added = wj_allocate(1, sizeof *added);
        added->address = signal;
        wj_require_memory(tsearch(added, &signals, by_address));
    }
    pthread_mutex_unlock(&lock);
}

void wj_signal_forget(uint64_t signal) {
    followed *found = lock_signal(signal);
    tdelete(&signal, &signals, by_address);
    pthread_mutex_unlock(&lock);
    free(found);
}

// The signal may have completed already.
void wj_signal_has_handler(uint64_t signal) {
    followed *found = lock_signal(signal);
    if (found) {
        found->handler = call.depth && call.kind == WJ_CALL_RECORDS ? TIDIES : MAY_WAKE;
        found->stream = call.stream;
        wj_retire(call.stream, &found->past);
    }
    pthread_mutex_unlock(&lock);
}

void wj_signal_is_seen(uint64_t signal, bool is_complete) {
    call.has_looked = call.depth;
    if (!is_complete)
        return;
    followed *found = lock_signal(signal);
    if (found && call.depth && call.kind < WJ_CALL_WAITS) {
        wj_past_join(&call.found, &found->past);
        wj_retire(call.stream, &found->past);
        call.has_news = call.kind != WJ_CALL_JOINS;
    } else if (found) {
        wj_host_learns(&found->past);
    }
    pthread_mutex_unlock(&lock);
}

void wj_signal_completes(uint64_t signal, const wj_past *past) {
    followed *found = lock_signal(signal);
    if (!found || found->handler == MAY_WAKE)
        wj_host_learns(past);
    if (found) {
        wj_past_join(&found->past, past);
        if (found->handler == TIDIES)
            wj_retire(found->stream, past);
        if (found->feeds_copy)
            wj_past_join(&before_copies, past);
        found->handler = NO_HANDLER;
        found->feeds_copy = false;
    }
    pthread_mutex_unlock(&lock);
}

// The host may be the one that has set it.
wj_past wj_signal_past(uint64_t signal) {
    wj_past past = wj_host_past();
    followed *found = lock_signal(signal);
    if (found)
        wj_past_join(&past, &found->past);
    pthread_mutex_unlock(&lock);
    return past;
}

void wj_note_copy(uint64_t destination, uint64_t size, const uint64_t *awaited, unsigned count,
                  uint64_t completion) {
    for (unsigned i = 0; i < count; i++) {
        followed *found = lock_signal(awaited[i]);
        if (found) {
            found->feeds_copy = true;
            wj_past_join(&before_copies, &found->past);
        }
        pthread_mutex_unlock(&lock);
    }
    copy made = {destination, size, completion, wj_host_stack_here()};
    wj_call_gives_work();
    wj_past past = wj_call_submits();
    pthread_mutex_lock(&lock);
    wj_past_join(&before_copies, &past);
    copies[copy_count++ % RECENT_COPIES] = made;
    pthread_mutex_unlock(&lock);
}

void wj_describe_copy(wj_work *work, uint64_t destination, uint64_t completion) {
    pthread_mutex_lock(&lock);
    wj_past_join(&work->past, &before_copies);
    for (uint64_t age = 1; age <= WJ_MIN(copy_count, RECENT_COPIES) && !work->stack; age++) {
        const copy *each = &copies[(copy_count - age) % RECENT_COPIES];
        if (destination - each->destination < each->size ||
            (completion && each->completion == completion))
            work->stack = each->stack;
    }
    pthread_mutex_unlock(&lock);
}

void wj_call_begin(wj_call_kind kind, wj_hip_stream stream) {
    if (call.depth++)
        return;
    call.kind = kind;
    call.stream = stream;
}

void wj_call_end(bool has_succeeded) {
    if (--call.depth)
        return;
    if (call.has_news)
        wj_host_learns(&call.found);
    if (has_succeeded &&
        (call.kind == WJ_CALL_WAITS || (call.kind == WJ_CALL_AWAITS_EVENT && !call.has_looked))) {
        wj_past retired = wj_retired_for(call.stream);
        wj_host_learns(&retired);
    }
    memset(&call, 0, sizeof call);
}

wj_past wj_call_submits(void) {
    call.has_news = false;
    return wj_retired_for(call.stream);
}

void wj_call_gives_work(void) {
    call.has_given_work = call.depth;
}

bool wj_call_has_given_work(void) {
    return call.has_given_work;
}

wj_past wj_thread_past(void) {
    wj_past past = wj_host_past();
    if (call.depth) {
        wj_past retired = wj_retired_for(call.stream);
        wj_past_join(&past, &retired);
    }
    return past;
}
