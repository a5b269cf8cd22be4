// Reads the journals of a run while its processes write them. A stray write may have damaged one.
#pragma once

#include "check/records.h"
#include "report/symbols.h"

#include <stddef.h>

typedef struct {
    char *path;
    wj_journal_header *header;
    uint64_t mapped;
    uint64_t size; // As far as it is known to be sound.
    uint64_t seen; // Where the last look for new records ended.
    bool is_damaged;
} wj_journal;

typedef struct {
    const char *folder;
    wj_journal **list;
    size_t count;
} wj_journals;

// Takes in new journals, and what has been added to the others.
void wj_journals_refresh(wj_journals *journals);
bool wj_journals_have_writers(const wj_journals *journals);

// The next record of a kind from `*position` on, which starts as 0, or NULL.
const void *wj_next_record(const wj_journal *journal, wj_record_kind kind, uint64_t *position);

// NULL for 0.
const char *wj_text_in(const wj_journal *journal, wj_text text);
// An empty one for 0.
const wj_stack_record *wj_stack_in(const wj_journal *journal, wj_stack stack);
// NULL for 0.
const wj_lane_record *wj_lane_in(const wj_journal *journal, uint32_t start);
// Of the process. Free it.
char *wj_program_of(const wj_journal *journal);
// The demangled name. Free it.
char *wj_kernel_in(const wj_journal *journal, wj_text symbol);
void wj_locate_in(const wj_journal *journal, wj_code_place place, wj_location *found);
// Such as "name+0x1c". Free it.
char *wj_name_place(const wj_journal *journal, wj_code_place place, const wj_location *found);
