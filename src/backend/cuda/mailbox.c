#include "backend/cuda/mailbox.h"

#include "backend/cuda/card.h"
#include "backend/cuda/transfers.h"
#include "check/fetch.h"
#include "exec/atomic.h"
#include "exec/indivisible.h"
#include "util/host_fault.h"
#include "util/log.h"
#include "util/pool.h"

#include <string.h>

typedef struct {
    _Atomic uint32_t subject;
    uint32_t tag, how;
    _Alignas(WJ_LETTER_WORDS) uint64_t words[4];
} letter;
_Static_assert(sizeof(letter) == WJ_LETTER_BYTES && offsetof(letter, tag) == WJ_LETTER_TAG &&
                   offsetof(letter, how) == WJ_LETTER_HOW &&
                   offsetof(letter, words) == WJ_LETTER_WORDS,
               "abi.h");

static struct shared {
    letter letters[WJ_LETTER_COUNT];
    _Atomic uint32_t stops[WJ_BERTHS];
} *shared;
static wj_mailbox addresses;

const wj_mailbox *wj_mailbox_open(void) {
    static const uint8_t unlocked[WJ_LETTER_COUNT * sizeof(uint32_t)];
    if (shared)
        return &addresses;
    shared = wj_card_allocate_host(sizeof *shared, &addresses.letters);
    memset(shared, 0, sizeof *shared);
    addresses.stops = addresses.letters + offsetof(struct shared, stops);
    addresses.locks = wj_card_allocate(sizeof unlocked);
    if (!addresses.locks)
        wj_give_up("the NVIDIA card has no memory left");
    wj_card_upload(addresses.locks, unlocked, sizeof unlocked);
    return &addresses;
}

void wj_mailbox_set_stop(unsigned berth, bool stops) {
    shared->stops[berth] = stops;
}

typedef struct {
    letter *asked;
    uint8_t *host;
} errand;

// It is aligned, and has a power of two for its size.
static void perform(void *context) {
    const errand *self = context;
    uint32_t how = self->asked->how, bytes = how & WJ_HOW_BYTES;
    uint64_t *words = self->asked->words, data[2] = {words[1], words[2]};
    words[0] = words[1] = 0;
    if (how & WJ_HOW_ATOMIC) {
        wj_access atomic = {.bytes = (uint8_t)bytes,
                            .atomic = (uint8_t)wj_field(how, WJ_HOW_ATOMIC_AT, 5),
                            .flags = how & WJ_HOW_FLUSHES ? WJ_ACCESS_FLUSH : 0};
        words[0] = wj_atomic_apply(atomic, self->host, data[0], data[1]);
    } else if (how & WJ_HOW_WRITES) {
        wj_copy_indivisibly(self->host, (uint8_t *)data, bytes);
    } else {
        wj_copy_indivisibly((uint8_t *)words, self->host, bytes);
    }
}

static bool has_gone(void *context, uintptr_t host, bool write) {
    (void)write;
    return host - (uintptr_t)((const errand *)context)->host < 2 * sizeof(uint64_t);
}

// The job holds the memory already, so it is at home.
static void answer_access(const wj_job *job, letter *asked) {
    uint64_t address = asked->words[0];
    wj_region region;
    bool is_mapped =
        wj_address_map_find_for(job->config->memory, address, WJ_FOR_TRANSFER, &region);
    errand self = {asked, is_mapped ? region.host + (address - region.base) : NULL};
    asked->words[2] = is_mapped && wj_attempt_run(&(wj_attempt){perform, has_gone, &self});
}

static wj_fault_kind explain_refusal(const wj_job *job, uint64_t address, bool writes) {
    wj_region region;
    if (address >> 47 && ~address >> 47)
        return WJ_FAULT_APERTURE;
    bool is_mapped =
        wj_address_map_find_for(job->config->memory, address, WJ_FOR_TRANSFER, &region);
    return is_mapped && writes && !region.writable ? WJ_FAULT_READ_ONLY : WJ_FAULT_UNMAPPED;
}

static void note_fault(const wj_job *job, const letter *report) {
    const uint64_t *words = report->words;
    wj_fault *fault = &job->news->fault;
    *fault = (wj_fault){.kind = wj_field(report->how, WJ_HOW_FAULT_AT, 8),
                        .pc = job->setup.entry + (uint64_t)(int32_t)words[1],
                        .address = words[0],
                        .write = report->how & WJ_HOW_WRITES,
                        .workgroup = {words[1] >> 32, (uint32_t)words[2], words[2] >> 32},
                        .wave = report->how >> WJ_HOW_WAVE_AT,
                        .lane = (int8_t)(report->how >> WJ_HOW_LANE_AT)};
    if (fault->kind == WJ_PTX_REFUSED)
        fault->kind = explain_refusal(job, fault->address, fault->write);
    wj_name_instruction(&job->info.code, fault);
    wj_mailbox_set_stop(job->berth, true);
    job->news->has_fault = true;
    wj_pool_nudge();
}

static void answer(wj_job *job, uint32_t subject, letter *asked) {
    if (subject == WJ_ASK_GRANT) {
        wj_grant grant = wj_job_grant(job, asked->words[0], asked->how & WJ_HOW_WRITES, false);
        memcpy(asked->words, &grant, sizeof grant);
        if (grant.where && ++job->grant_count == WJ_RECORD_MOST_GRANTS)
            wj_give_up("a kernel uses more than %u pieces of memory, so it needs --backend cpu",
                       WJ_RECORD_MOST_GRANTS - 1);
    } else if (subject == WJ_ASK_ACCESS) {
        answer_access(job, asked);
    } else if (subject == WJ_ASK_INTERRUPT) {
        job->config->interrupt(job->config->context, (uint32_t)asked->words[0]);
    } else {
        note_fault(job, asked);
    }
}

bool wj_mailbox_answer(wj_job *const jobs[WJ_BERTHS]) {
    bool any = false;
    for (letter *each = shared->letters; each < shared->letters + WJ_LETTER_COUNT; each++) {
        uint32_t subject = atomic_load_explicit(&each->subject, memory_order_acquire);
        if (!subject)
            continue;
        answer(jobs[each->tag], subject, each);
        atomic_store_explicit(&each->subject, 0, memory_order_release);
        any = true;
    }
    return any;
}
