#include "driver/events.h"

#include "check/race/race.h"
#include "driver/handles.h"
#include "util/util.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

static const uint32_t first_other_id = 1U << 30;
static const uint64_t empty_mailbox = UINT64_MAX;

typedef struct {
    uint32_t type;
    bool auto_reset;
    bool is_set;
    uint64_t age;   // One more than the times it has been set.
    pthread_t told; // The thread that last heard of its age, and what that was.
    uint64_t told_age;
    struct kfd_hsa_memory_exception_data fault;
} event;

typedef struct {
    event *event;
    bool fired;
    bool is_old_news;
} interest;

// Each waiter has its own record of what fired, so none can take a wake-up from another.
typedef struct waiter {
    LIST_ENTRY(waiter) link;
    pthread_cond_t wake;
    pid_t thread;
    interest *interests;
    uint32_t count;
    uint32_t missing; // How many more must fire.
    bool has_old_news;
    bool is_held;  // The process is ending, so old news is not to wake it.
    bool orphaned; // One of its events was destroyed.
} waiter;

struct wj_events {
    pthread_mutex_t lock;
    wj_handles signals;
    wj_handles others;
    _Atomic uint64_t *mailboxes;
    LIST_HEAD(, waiter) waiters;
};

wj_events *wj_events_create(void) {
    wj_events *events = wj_allocate(1, sizeof *events);
    pthread_mutex_init(&events->lock, NULL);
    return events;
}

static void free_all(wj_handles *handles) {
    for (uint32_t i = 0; i < handles->limit; i++)
        free(handles->objects[i]);
    free((void *)handles->objects);
}

void wj_events_destroy(wj_events *events) {
    free_all(&events->signals);
    free_all(&events->others);
    free(events);
}

void wj_events_set_page(wj_events *events, void *page) {
    pthread_mutex_lock(&events->lock);
    events->mailboxes = memset(page, 0xff, KFD_SIGNAL_EVENT_LIMIT * sizeof *events->mailboxes);
    wj_race_ignore(page, KFD_SIGNAL_EVENT_LIMIT * sizeof *events->mailboxes);
    pthread_mutex_unlock(&events->lock);
}

static wj_handles *table_of(wj_events *events, uint32_t id) {
    return id < first_other_id ? &events->signals : &events->others;
}

static event *find(wj_events *events, uint32_t id) {
    return wj_handles_find(table_of(events, id), id & ~first_other_id);
}

static void clear_mailbox(wj_events *events, uint32_t id) {
    if (events->mailboxes && id < KFD_SIGNAL_EVENT_LIMIT)
        events->mailboxes[id] = empty_mailbox;
}

int wj_event_create(wj_events *events, uint32_t type, bool auto_reset, uint32_t *id) {
    event *created = wj_allocate(1, sizeof *created);
    *created = (event){.type = type, .auto_reset = auto_reset, .age = 1};
    int error = 0;
    pthread_mutex_lock(&events->lock);
    if (type == KFD_IOC_EVENT_SIGNAL || type == KFD_IOC_EVENT_DEBUG_EVENT) {
        *id = wj_handles_add(&events->signals, created);
        if (*id >= KFD_SIGNAL_EVENT_LIMIT) {
            free(wj_handles_remove(&events->signals, *id));
            error = ENOSPC;
        }
        clear_mailbox(events, *id);
    } else {
        *id = first_other_id + wj_handles_add(&events->others, created);
    }
    pthread_mutex_unlock(&events->lock);
    return error;
}

static void mark_fired(waiter *sleeper, interest *fired) {
    if (!fired->fired && sleeper->missing)
        sleeper->missing--;
    fired->fired = true;
}

// Tells the event's waiters that it was set or destroyed, and returns whether any was waiting.
static bool notify(wj_events *events, const event *subject, bool destroyed) {
    bool awaited = false;
    waiter *sleeper = NULL;
    LIST_FOREACH(sleeper, &events->waiters, link) {
        for (uint32_t i = 0; i < sleeper->count; i++) {
            if (sleeper->interests[i].event != subject)
                continue;
            // One that has seen the event fire has yet to return, and cannot take it again.
            awaited |= !sleeper->interests[i].fired;
            sleeper->orphaned |= destroyed;
            mark_fired(sleeper, &sleeper->interests[i]);
            pthread_cond_signal(&sleeper->wake);
        }
    }
    return awaited;
}

static void fire(wj_events *events, event *subject) {
    subject->age++;
    subject->is_set = !notify(events, subject, false) || !subject->auto_reset;
}

int wj_event_destroy(wj_events *events, uint32_t id) {
    pthread_mutex_lock(&events->lock);
    event *subject = wj_handles_remove(table_of(events, id), id & ~first_other_id);
    if (subject)
        notify(events, subject, true);
    pthread_mutex_unlock(&events->lock);
    int error = subject ? 0 : EINVAL;
    free(subject);
    return error;
}

static int change(wj_events *events, uint32_t id, bool set) {
    pthread_mutex_lock(&events->lock);
    event *subject = wj_handles_find(&events->signals, id);
    if (subject && set) {
        clear_mailbox(events, id);
        fire(events, subject);
    } else if (subject) {
        subject->is_set = false;
    }
    pthread_mutex_unlock(&events->lock);
    return subject ? 0 : EINVAL;
}

int wj_event_set(wj_events *events, uint32_t id) {
    return change(events, id, true);
}

int wj_event_reset(wj_events *events, uint32_t id) {
    return change(events, id, false);
}

void wj_events_scan(wj_events *events) {
    pthread_mutex_lock(&events->lock);
    for (uint32_t id = 0; events->mailboxes && id < events->signals.limit; id++) {
        event *subject = find(events, id);
        if (subject && events->mailboxes[id] != empty_mailbox) {
            clear_mailbox(events, id);
            fire(events, subject);
        }
    }
    pthread_mutex_unlock(&events->lock);
}

void wj_events_report_fault(wj_events *events, const struct kfd_hsa_memory_exception_data *fault) {
    pthread_mutex_lock(&events->lock);
    for (uint32_t i = 0; i < events->others.limit; i++) {
        event *subject = wj_handles_find(&events->others, i);
        if (subject && subject->type == KFD_IOC_EVENT_MEMORY) {
            subject->fault = *fault;
            fire(events, subject);
        }
    }
    pthread_mutex_unlock(&events->lock);
}

// From KFD 1.14, a signal event's data starts with the age that the caller last saw, or 0.
static uint64_t known_age(const event *subject, const struct kfd_event_data *data) {
    uint64_t age = 0;
    if (subject->type == KFD_IOC_EVENT_SIGNAL)
        memcpy(&age, data, sizeof age);
    return age;
}

// ROCr 7.2's event thread forgets the age of some events, and so is told of it again at once, for
// ever. That costs a real host a core, but here the kernels need it. So old news counts only after
// this many milliseconds, or with something new.
enum { OLD_NEWS_DELAY = 16 };

static bool take_interest(wj_events *events, waiter *sleeper, const struct kfd_event_data *list) {
    for (uint32_t i = 0; i < sleeper->count; i++) {
        sleeper->interests[i].event = find(events, list[i].event_id);
        if (!sleeper->interests[i].event)
            return false;
    }
    for (uint32_t i = 0; i < sleeper->count; i++) {
        event *subject = sleeper->interests[i].event;
        uint64_t age = known_age(subject, &list[i]);
        if (subject->is_set || (age && age != subject->age)) {
            if (!subject->is_set && subject->told_age == subject->age &&
                pthread_equal(subject->told, pthread_self()))
                sleeper->interests[i].is_old_news = sleeper->has_old_news = true;
            else
                mark_fired(sleeper, &sleeper->interests[i]);
        }
        subject->is_set &= !subject->auto_reset;
    }
    return true;
}

static void sleep_until_done(wj_events *events, waiter *sleeper, uint64_t start,
                             uint32_t milliseconds) {
    uint64_t end = start + (uint64_t)milliseconds * 1000000;
    struct timespec deadline = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
    // An ioctl is not a cancellation point.
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    sleeper->thread = gettid();
    LIST_INSERT_HEAD(&events->waiters, sleeper, link);
    int error = 0;
    while (sleeper->missing && !sleeper->orphaned && !error)
        error = milliseconds == UINT32_MAX ? pthread_cond_wait(&sleeper->wake, &events->lock)
                                           : pthread_cond_clockwait(&sleeper->wake, &events->lock,
                                                                    CLOCK_MONOTONIC, &deadline);
    LIST_REMOVE(sleeper, link);
    pthread_setcancelstate(cancellation, NULL);
}

static void report(const waiter *sleeper, struct kfd_event_data *list) {
    for (uint32_t i = 0; i < sleeper->count; i++) {
        event *subject = sleeper->interests[i].event;
        if (!sleeper->interests[i].fired)
            continue;
        subject->told = pthread_self();
        subject->told_age = subject->age;
        if (subject->type == KFD_IOC_EVENT_MEMORY)
            list[i].memory_exception_data = subject->fault;
        else if (known_age(subject, &list[i]))
            memcpy(&list[i], &subject->age, sizeof subject->age);
    }
}

int wj_events_wait(wj_events *events, struct kfd_event_data *list, uint32_t count, bool for_all,
                   uint32_t milliseconds, uint32_t *result) {
    waiter sleeper = {.wake = PTHREAD_COND_INITIALIZER,
                      .interests = wj_allocate(count, sizeof(interest)),
                      .count = count,
                      .missing = for_all ? count : WJ_MIN(count, 1)};
    uint64_t start = wj_now();
    pthread_mutex_lock(&events->lock);
    int error = take_interest(events, &sleeper, list) ? 0 : EINVAL;
    if (!error && sleeper.has_old_news) {
        if (sleeper.missing && milliseconds)
            sleep_until_done(events, &sleeper, start,
                             WJ_MIN(milliseconds, (uint32_t)OLD_NEWS_DELAY));
        for (uint32_t i = 0; i < count; i++)
            if (sleeper.interests[i].is_old_news && !sleeper.is_held)
                mark_fired(&sleeper, &sleeper.interests[i]);
    }
    if (!error && sleeper.missing && !sleeper.orphaned && milliseconds)
        sleep_until_done(events, &sleeper, start, milliseconds);
    if (sleeper.orphaned)
        error = EIO;
    if (error) {
        *result = KFD_IOC_WAIT_RESULT_FAIL;
    } else if (sleeper.missing) {
        *result = KFD_IOC_WAIT_RESULT_TIMEOUT;
    } else {
        *result = KFD_IOC_WAIT_RESULT_COMPLETE;
        report(&sleeper, list);
    }
    pthread_mutex_unlock(&events->lock);
    pthread_cond_destroy(&sleeper.wake);
    free(sleeper.interests);
    return error;
}

bool wj_events_holds_asleep(wj_events *events, pid_t thread) {
    if (pthread_mutex_trylock(&events->lock) != 0)
        return false;
    bool asleep = false;
    waiter *sleeper = NULL;
    LIST_FOREACH(sleeper, &events->waiters, link) {
        if (sleeper->thread == thread && sleeper->missing && !sleeper->orphaned)
            asleep = sleeper->is_held = true;
    }
    pthread_mutex_unlock(&events->lock);
    return asleep;
}

bool wj_event_is_for_faults(wj_events *events, uint32_t id) {
    pthread_mutex_lock(&events->lock);
    const event *subject = find(events, id);
    bool is_for_faults = subject && subject->type == KFD_IOC_EVENT_MEMORY;
    pthread_mutex_unlock(&events->lock);
    return is_for_faults;
}
