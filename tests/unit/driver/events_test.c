#include "driver/events.h"
#include "util/util.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { COMPLETE = KFD_IOC_WAIT_RESULT_COMPLETE, TIMEOUT = KFD_IOC_WAIT_RESULT_TIMEOUT };

typedef struct {
    wj_events *events;
    uint32_t marker;
    uint32_t id;
    uint32_t result;
    pthread_t thread;
} sleeper;

static uint32_t create(wj_events *events, uint32_t type, bool auto_reset) {
    uint32_t id = 0;
    assert_int_equal(wj_event_create(events, type, auto_reset, &id), 0);
    return id;
}

static uint32_t wait_for(wj_events *events, struct kfd_event_data *data, uint32_t milliseconds) {
    uint32_t result = 0;
    wj_events_wait(events, data, 1, false, milliseconds, &result);
    return result;
}

static uint32_t look(wj_events *events, uint32_t id) {
    return wait_for(events, &(struct kfd_event_data){.event_id = id}, 0);
}

static void *sleep_on_event(void *context) {
    sleeper *self = context;
    struct kfd_event_data list[] = {{.event_id = self->marker}, {.event_id = self->id}};
    wj_events_wait(self->events, list, 2, true, 20000, &self->result);
    return NULL;
}

// Returns once the thread is asleep, which is when it takes the marker event that this one sets.
static void start_sleeper(sleeper *self, wj_events *events, uint32_t id) {
    *self =
        (sleeper){.events = events, .marker = create(events, KFD_IOC_EVENT_SIGNAL, true), .id = id};
    pthread_create(&self->thread, NULL, sleep_on_event, self);
    do {
        wj_event_set(events, self->marker);
        usleep(1000);
    } while (look(events, self->marker) == COMPLETE);
}

static uint32_t finish(sleeper *self) {
    pthread_join(self->thread, NULL);
    return self->result;
}

static void only_auto_reset_events_are_consumed(void **state) {
    (void)state;
    wj_events *events = wj_events_create();
    uint32_t automatic = create(events, KFD_IOC_EVENT_SIGNAL, true);
    uint32_t manual = create(events, KFD_IOC_EVENT_SIGNAL, false);
    assert_int_equal(wait_for(events, &(struct kfd_event_data){.event_id = manual}, 1), TIMEOUT);
    wj_event_set(events, automatic);
    wj_event_set(events, manual);
    assert_int_equal(look(events, automatic), COMPLETE);
    assert_int_equal(look(events, automatic), TIMEOUT);
    assert_int_equal(look(events, manual), COMPLETE);
    assert_int_equal(look(events, manual), COMPLETE);
    wj_event_reset(events, manual);
    assert_int_equal(look(events, manual), TIMEOUT);
    assert_int_equal(look(events, 99), KFD_IOC_WAIT_RESULT_FAIL);
    wj_events_destroy(events);
}

static void no_waiter_steals_an_event_from_another(void **state) {
    (void)state;
    wj_events *events = wj_events_create();
    uint32_t id = create(events, KFD_IOC_EVENT_SIGNAL, true);
    sleeper sleepers[3];
    for (int i = 0; i < 3; i++)
        start_sleeper(&sleepers[i], events, id);
    wj_event_set(events, id);
    assert_int_equal(look(events, id), TIMEOUT);
    for (int i = 0; i < 3; i++)
        assert_int_equal(finish(&sleepers[i]), COMPLETE);
    wj_events_destroy(events);
}

static void ages_tell_a_late_waiter_what_it_missed(void **state) {
    (void)state;
    wj_events *events = wj_events_create();
    struct kfd_event_data data = {.event_id = create(events, KFD_IOC_EVENT_SIGNAL, true)};
    memcpy(&data, &(uint64_t){1}, sizeof(uint64_t));
    assert_int_equal(wait_for(events, &data, 0), TIMEOUT);
    wj_event_set(events, data.event_id);
    assert_int_equal(look(events, data.event_id), COMPLETE);
    assert_int_equal(wait_for(events, &data, 0), COMPLETE);
    assert_int_equal(wait_for(events, &data, 0), TIMEOUT);
    wj_events_destroy(events);
}

static void a_waiter_that_forgets_an_age_is_told_again_but_not_at_once(void **state) {
    (void)state;
    wj_events *events = wj_events_create();
    uint32_t id = create(events, KFD_IOC_EVENT_SIGNAL, true);
    wj_event_set(events, id);
    uint64_t start = wj_now();
    for (unsigned round = 0; round < 3; round++) {
        struct kfd_event_data data = {.event_id = id};
        uint64_t age = 1;
        memcpy(&data, &age, sizeof age);
        assert_int_equal(wait_for(events, &data, UINT32_MAX), COMPLETE);
        memcpy(&age, &data, sizeof age);
        assert_int_equal(age, 2);
    }
    assert_true(wj_now() - start > 20000000);
    wj_events_destroy(events);
}

typedef struct {
    wj_events *events;
    uint32_t id;
    _Atomic pid_t thread;
    _Atomic unsigned wakings;
    atomic_bool stops;
} forgetter;

static void *forget_for_ever(void *context) {
    forgetter *self = context;
    self->thread = gettid();
    while (!self->stops) {
        struct kfd_event_data data = {.event_id = self->id};
        memcpy(&data, &(uint64_t){1}, sizeof(uint64_t));
        wait_for(self->events, &data, UINT32_MAX);
        self->wakings++;
    }
    return NULL;
}

static void old_news_does_not_wake_a_thread_that_is_held(void **state) {
    (void)state;
    forgetter other = {.events = wj_events_create()};
    other.id = create(other.events, KFD_IOC_EVENT_SIGNAL, true);
    wj_event_set(other.events, other.id);
    pthread_t thread;
    pthread_create(&thread, NULL, forget_for_ever, &other);
    while (!wj_events_holds_asleep(other.events, other.thread))
        usleep(1000);
    unsigned wakings = other.wakings;
    usleep(100000);
    assert_int_equal(other.wakings, wakings);
    other.stops = true;
    wj_event_set(other.events, other.id);
    pthread_join(thread, NULL);
    wj_events_destroy(other.events);
}

static void destroying_an_event_fails_its_waiter(void **state) {
    (void)state;
    wj_events *events = wj_events_create();
    sleeper waiting;
    start_sleeper(&waiting, events, create(events, KFD_IOC_EVENT_SIGNAL, true));
    assert_int_equal(wj_event_destroy(events, waiting.id), 0);
    assert_int_equal(finish(&waiting), KFD_IOC_WAIT_RESULT_FAIL);
    wj_events_destroy(events);
}

static void mailboxes_are_limited_and_scanned(void **state) {
    (void)state;
    static uint64_t page[KFD_SIGNAL_EVENT_LIMIT];
    wj_events *events = wj_events_create();
    wj_events_set_page(events, page);
    for (uint32_t i = 0; i < KFD_SIGNAL_EVENT_LIMIT; i++)
        assert_int_equal(create(events, KFD_IOC_EVENT_SIGNAL, true), i);
    assert_int_equal(wj_event_create(events, KFD_IOC_EVENT_SIGNAL, true, &(uint32_t){0}), ENOSPC);
    page[300] = 300;
    wj_events_scan(events);
    assert_int_equal(look(events, 300 & 0xff), TIMEOUT);
    assert_int_equal(look(events, 300), COMPLETE);
    wj_events_scan(events);
    assert_int_equal(look(events, 300), TIMEOUT);
    wj_events_destroy(events);
}

static void a_fault_reaches_the_memory_event(void **state) {
    (void)state;
    wj_events *events = wj_events_create();
    struct kfd_event_data data = {.event_id = create(events, KFD_IOC_EVENT_MEMORY, true)};
    wj_events_report_fault(events, &(struct kfd_hsa_memory_exception_data){.va = 0x5000});
    assert_int_equal(wait_for(events, &data, 0), COMPLETE);
    assert_int_equal(data.memory_exception_data.va, 0x5000);
    wj_events_destroy(events);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_auto_reset_events_are_consumed),
        cmocka_unit_test(no_waiter_steals_an_event_from_another),
        cmocka_unit_test(a_waiter_that_forgets_an_age_is_told_again_but_not_at_once),
        cmocka_unit_test(old_news_does_not_wake_a_thread_that_is_held),
        cmocka_unit_test(ages_tell_a_late_waiter_what_it_missed),
        cmocka_unit_test(destroying_an_event_fails_its_waiter),
        cmocka_unit_test(mailboxes_are_limited_and_scanned),
        cmocka_unit_test(a_fault_reaches_the_memory_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
