// One launch on the card. The queue's thread makes it, and the card's thread does the rest.
#pragma once

#include "backend/cuda/modules.h"
#include "backend/cuda/pins.h"
#include "backend/cuda/vram.h"

#include <sys/queue.h>

enum { WJ_JOB_PACKET_BYTES = 64 };

// What a job tells its dispatch, which outlasts it.
typedef struct {
    _Atomic wj_dispatch_phase phase;
    atomic_bool is_cancelled, has_fault;
    wj_fault fault;
} wj_job_news;

// As in compiler/ptx/abi.h.
typedef struct {
    uint64_t base, size, shift, where;
} wj_grant;

typedef struct {
    wj_vram_hold vram;
    wj_pin *pin;
} wj_job_hold;

typedef struct wj_job {
    TAILQ_ENTRY(wj_job) link;
    const wj_backend_config *config;
    wj_job_news *news;
    const wj_module *module;
    wj_launch launch;
    wj_setup setup;
    wj_kernel_info info;
    uint32_t scratch_slots;
    uint32_t argument_bytes; // That have been copied.
    bool has_packet;
    uint8_t packet[WJ_RECORD_ARGUMENTS - WJ_RECORD_PACKET];
    uint8_t arguments[WJ_RECORD_GRANTS - WJ_RECORD_ARGUMENTS];

    unsigned berth; // Once it has started.
    wj_card_address scratch;
    wj_job_hold *holds;
    unsigned hold_count;
    unsigned grant_count; // No fewer than its record has.
} wj_job;

static inline uint64_t wj_scratch_of_workgroup(const wj_job *job) {
    return (uint64_t)job->setup.private_bytes * job->info.code.lanes * job->info.waves;
}

// Finds the memory around an address, and holds it until the job ends. Gives zeros if the access is
// a fault, and for memory that is not VRAM if `only_vram`. These two need a context.
wj_grant wj_job_grant(wj_job *job, uint64_t address, bool writes, bool only_vram);
void wj_job_let_go(wj_job *job);
