// Answers the letters that kernels send to the host. Only the card's thread uses this, in a
// context.
#pragma once

#include "backend/cuda/job.h"

// Jobs that run at once. Each has a berth, whose number is the tag of its letters.
enum { WJ_BERTHS = 128 };

typedef struct {
    wj_card_address letters, locks, stops; // The last has a dword for each berth.
} wj_mailbox;

const wj_mailbox *wj_mailbox_open(void);

// `jobs` go by berth. Says whether there were any letters.
bool wj_mailbox_answer(wj_job *const jobs[WJ_BERTHS]);

void wj_mailbox_set_stop(unsigned berth, bool stops);
