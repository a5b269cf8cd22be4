#include "util/pool.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdatomic.h>
#include <unistd.h>

enum { WORKERS = 2, MANY_POLLS = 4 };

static atomic_uint met;
static _Atomic pid_t poller; // The last worker to poll many times in a row.

static bool meet(wj_task *task, void **cache) {
    (void)task, (void)cache;
    wj_pool_unlock();
    for (met++; met < WORKERS;)
        usleep(100);
    wj_pool_lock();
    return true;
}

static bool find_nothing(wj_source *source) {
    (void)source;
    static pid_t last;
    static unsigned in_a_row;
    in_a_row = last == gettid() ? in_a_row + 1 : 1;
    last = gettid();
    if (in_a_row >= MANY_POLLS)
        poller = last;
    return false;
}

// Work that was announced may not be ready at the first poll.
static void the_worker_that_a_nudge_wakes_goes_on_polling(void **state) {
    (void)state;
    static wj_source source = {.poll = find_nothing};
    static wj_task tasks[WORKERS];
    wj_pool_set_threads(WORKERS);
    wj_pool_lock();
    for (unsigned i = 0; i < WORKERS; i++) {
        tasks[i].turn = meet;
        wj_pool_submit(&tasks[i]);
    }
    wj_pool_add_source(&source);
    wj_pool_unlock();
    while (met < WORKERS || !poller)
        usleep(1000);

    // A nudge comes too late if the watcher is just then awake.
    bool has_changed = false;
    for (unsigned round = 0; round < 100 && !has_changed; round++) {
        usleep(200000);
        pid_t before = poller;
        wj_pool_nudge();
        usleep(100000);
        has_changed = poller != before;
    }
    assert_true(has_changed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worker_that_a_nudge_wakes_goes_on_polling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
