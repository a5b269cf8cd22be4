#include "util/proxy.h"

#include "util/futex.h"
#include "util/log.h"
#include "util/thread.h"
#include "util/untraced.h"

#include <string.h>

static struct proxy {
    pthread_mutex_t lock; // Among callers.
    bool has_started;
    atomic_uint has_work;
    void (*work)(void *context);
    void *context;
} proxy = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void set_and_await_change(unsigned has_work) {
    proxy.has_work = has_work;
    wj_futex_wake(&proxy.has_work, 1);
    while (proxy.has_work == has_work)
        wj_futex_wait(&proxy.has_work, has_work, WJ_FOREVER);
}

static void *serve(void *unused) {
    while (!proxy.has_work)
        wj_futex_wait(&proxy.has_work, false, WJ_FOREVER);
    for (;; set_and_await_change(false))
        proxy.work(proxy.context);
    return unused;
}

void wj_run_by_proxy(void (*work)(void *context), void *context) {
    bool is_stoppable = wj_begin_stoppable_work();
    if (is_stoppable || wj_is_own_thread()) {
        work(context);
        if (is_stoppable)
            wj_end_stoppable_work();
        return;
    }
    pthread_mutex_lock(&proxy.lock);
    pthread_t thread;
    int error = proxy.has_started
                    ? 0
                    : wj_start_thread(&thread, "proxy", WJ_BLOCK_ASYNCHRONOUS, serve, NULL);
    if (error)
        wj_give_up("cannot start a thread that the debugger does not stop: %s", strerror(error));
    proxy.has_started = true;
    proxy.work = work;
    proxy.context = context;
    set_and_await_change(true);
    pthread_mutex_unlock(&proxy.lock);
}

void wj_forget_proxy_after_fork(void) {
    wj_forget_stoppable_work_after_fork();
    proxy = (struct proxy){.lock = PTHREAD_MUTEX_INITIALIZER};
}
