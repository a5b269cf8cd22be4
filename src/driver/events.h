// KFD's events, on which threads sleep until a GPU or another thread sets them. All functions are
// safe to call from any thread. Those that return int give 0 or an errno value.
#pragma once

#include <linux/kfd_ioctl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct wj_events wj_events;

wj_events *wj_events_create(void);
void wj_events_destroy(wj_events *events);

// Gives signal events their mailboxes, KFD_SIGNAL_EVENT_LIMIT of them.
void wj_events_set_page(wj_events *events, void *page);

// A signal event's id is also the index of its mailbox.
int wj_event_create(wj_events *events, uint32_t type, bool auto_reset, uint32_t *id);
int wj_event_destroy(wj_events *events, uint32_t id);
int wj_event_set(wj_events *events, uint32_t id);
int wj_event_reset(wj_events *events, uint32_t id);

// Sets the events whose mailboxes are written.
void wj_events_scan(wj_events *events);

// Sets every memory exception event.
void wj_events_report_fault(wj_events *events, const struct kfd_hsa_memory_exception_data *fault);

// `result` becomes a KFD_IOC_WAIT_RESULT_ value. A time-out of UINT32_MAX is for ever.
int wj_events_wait(wj_events *events, struct kfd_event_data *list, uint32_t count, bool for_all,
                   uint32_t milliseconds, uint32_t *result);

// Whether a thread is in that wait, with nothing yet to end it. If so, only something new
// will. It says no sooner than block.
bool wj_events_holds_asleep(wj_events *events, pid_t thread);

// Whether the event is one that reports memory faults.
bool wj_event_is_for_faults(wj_events *events, uint32_t id);
