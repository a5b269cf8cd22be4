// This process's side of a watched run: its settings, and the journal that it writes.
#pragma once

#include "check/records.h"

#include <stddef.h>

// NULL unless a supervisor watches the run.
const wj_run_settings *wj_run(void);
const char *wj_run_folder(void);

// Whether the run has any of these wj_watch_flag.
bool wj_run_watches(unsigned flags);

// Copies a record in, and returns the copy, whose counts may go on changing. With no room left, the
// copy is one that nobody will read.
void *wj_journal_add(wj_record_kind kind, const void *record, size_t size);

// Equal strings are stored once. NULL gives 0.
wj_text wj_journal_text(const char *text);

// Copies a stack in. One with nothing in it gives 0.
wj_stack wj_journal_stack(const wj_stack_record *stack);

// Likewise. It gives where the copy starts, or 0.
uint32_t wj_journal_lane(const wj_lane_record *lane);

void wj_journal_note_look(unsigned index, wj_look_progress progress);
void wj_journal_note_pool(unsigned index);
void wj_journal_note_chosen(void);

// How often the supervisor has asked where kernels stand.
unsigned wj_journal_censuses(void);
