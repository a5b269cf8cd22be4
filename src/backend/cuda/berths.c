#include "backend/cuda/berths.h"

#include "backend/cuda/card.h"
#include "backend/cuda/transfers.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { NON_BLOCKING = 1 };

typedef struct {
    wj_cuda_handle streams[WJ_MOST_CONTEXTS];
    wj_card_address record;
    unsigned used_bytes; // The rest of the record is zeros, apart from its hints.
} berth;

static berth berths[WJ_BERTHS];

// What a launch writes. It is too large for a stack.
static struct {
    uint8_t record[WJ_RECORD_BYTES];
    _Alignas(uint64_t) uint8_t parameters[WJ_PTX_PARAMETER_BYTES];
} image;

static void put32(uint8_t *in, unsigned at, uint32_t value) {
    memcpy(in + at, &value, sizeof value);
}

static void put64(uint8_t *in, unsigned at, uint64_t value) {
    memcpy(in + at, &value, sizeof value);
}

static wj_grant add_grant(wj_job *job, wj_grant grant) {
    if (grant.where)
        memcpy(image.record + WJ_RECORD_GRANTS + sizeof grant * job->grant_count++, &grant,
               sizeof grant);
    return grant;
}

static wj_grant grant_copy(wj_job *job, uint64_t address, unsigned bytes, unsigned at) {
    wj_card_address copy = berths[job->berth].record + at + address % 16;
    return add_grant(job, (wj_grant){address, bytes, copy - address, bytes ? WJ_ON_CARD : 0});
}

// The copies of the arguments and the packet have margins of their own, unless they are cut short.
static wj_grant window_of_copy(const wj_job *job, const wj_grant copies[2], unsigned index) {
    wj_grant window = copies[index];
    if (!index && window.size < job->setup.argument_bytes)
        window.size -= WJ_MIN(window.size, WJ_PTX_WINDOW_MARGIN);
    return window;
}

static wj_grant find_window(wj_job *job, const wj_ptx_window *window, const wj_grant copies[2]) {
    for (uint64_t left = window->origins; left; left &= left - 1) {
        uint64_t pointer;
        memcpy(&pointer, image.parameters + job->module->needs.origins[__builtin_ctzll(left)],
               sizeof pointer);
        for (unsigned i = 0; i < 2 && !window->writes; i++)
            if (pointer - copies[i].base < copies[i].size)
                return window_of_copy(job, copies, i);
        wj_grant found = add_grant(job, wj_job_grant(job, pointer, window->writes, true));
        found.size -= WJ_MIN(found.size, WJ_PTX_WINDOW_MARGIN);
        if (found.where)
            return found;
    }
    return (wj_grant){0};
}

static void write_record(wj_job *job, wj_grant copies[2]) {
    const wj_mailbox *mailbox = wj_mailbox_open();
    const wj_launch *launch = &job->launch;
    uint8_t *record = image.record;
    put64(record, WJ_RECORD_MAILBOX, mailbox->letters);
    put64(record, WJ_RECORD_MAILBOX_LOCKS, mailbox->locks);
    put32(record, WJ_RECORD_TAG, job->berth);
    put32(record, WJ_RECORD_LANES, job->info.code.lanes);
    put32(record, WJ_RECORD_LDS_BYTES, job->info.lds_bytes);
    put32(record, WJ_RECORD_PRIVATE_BYTES, job->setup.private_bytes);
    put32(record, WJ_RECORD_LDS_APERTURE, (uint32_t)(job->config->lds_aperture >> 32));
    put32(record, WJ_RECORD_SCRATCH_APERTURE, (uint32_t)(job->config->scratch_aperture >> 32));
    memcpy(record + WJ_RECORD_PACKET, job->packet, sizeof job->packet);
    memcpy(record + WJ_RECORD_ARGUMENTS, job->arguments, sizeof job->arguments);
    copies[0] = grant_copy(job, launch->arguments, job->argument_bytes, WJ_RECORD_ARGUMENTS);
    copies[1] = grant_copy(job, launch->packet, job->has_packet ? WJ_JOB_PACKET_BYTES : 0,
                           WJ_RECORD_PACKET);
}

// The card's timer follows the time of day.
static void write_parameters(wj_job *job, const wj_grant copies[2], bool is_observed) {
    const wj_ptx_needs *needs = &job->module->needs;
    uint8_t *in = image.parameters;
    put64(in, WJ_PTX_RECORD, berths[job->berth].record);
    put64(in, WJ_PTX_STOP, wj_mailbox_open()->stops + sizeof(uint32_t) * job->berth);
    put64(in, WJ_PTX_SCRATCH, job->scratch);
    static uint64_t clock_shift;
    clock_shift = clock_shift ? clock_shift : wj_now() - wj_read_clock(CLOCK_REALTIME);
    put64(in, WJ_PTX_CLOCK_SHIFT, clock_shift);
    put32(in, WJ_PTX_LDS_BYTES, job->info.lds_bytes);
    put32(in, WJ_PTX_PRIVATE_BYTES, job->setup.private_bytes);
    put32(in, WJ_PTX_SCRATCH_SLOTS, job->scratch_slots);
    put32(in, WJ_PTX_IS_OBSERVED, is_observed);
    memcpy(in + WJ_PTX_GRID, job->launch.grid, sizeof job->launch.grid);
    put32(in, WJ_PTX_DISPATCH_BITS, job->setup.dispatch_bits);
    put32(in, WJ_PTX_LDS_ALLOCATION, wj_lds_allocation(&job->info));
    put64(in, WJ_PTX_PC, job->setup.entry);
    put64(in, WJ_PTX_PACKET, job->launch.packet);
    memcpy(in + WJ_PTX_USER_SCALARS, job->setup.user_scalars, sizeof job->setup.user_scalars);
    memcpy(in + WJ_PTX_ARGUMENTS, job->arguments + job->launch.arguments % 16,
           needs->argument_bytes);
    for (unsigned i = 0; i < needs->window_count; i++) {
        wj_grant window = find_window(job, &needs->windows[i], copies);
        unsigned at = WJ_PTX_WINDOWS + i * WJ_PTX_WINDOW_BYTES;
        // Kernels take an access to be aligned if its place in the window is.
        put64(in, at, window.base);
        put64(in, at + 8, (window.base + window.shift) % 16 ? 0 : window.size);
        put64(in, at + 16, window.base + window.shift);
    }
}

// With fewer slots, workgroups only wait longer for one.
static void allocate_scratch(wj_job *job) {
    while (job->setup.private_bytes &&
           !(job->scratch = wj_card_allocate(job->scratch_slots * wj_scratch_of_workgroup(job)))) {
        if (job->scratch_slots == 1 || job->module->needs.may_wait)
            wj_give_up("the NVIDIA card has no memory left for a kernel's scratch");
        job->scratch_slots /= 2;
    }
}

static unsigned bytes_in_use(const wj_job *job) {
    return WJ_RECORD_GRANTS + WJ_GRANT_BYTES * job->grant_count;
}

void wj_berth_start(wj_job *job, bool is_observed) {
    berth *own = &berths[job->berth];
    const wj_module *module = job->module;
    if (!own->record)
        *own = (berth){.record = wj_card_allocate(WJ_RECORD_BYTES), .used_bytes = WJ_RECORD_BYTES};
    if (!own->record)
        wj_give_up("the NVIDIA card has no memory left for a launch");
    allocate_scratch(job);
    wj_grant copies[2];
    write_record(job, copies);
    write_parameters(job, copies, is_observed);
    wj_mailbox_set_stop(job->berth, false);

    wj_card_enter(module->context);
    wj_cuda_handle *stream = &own->streams[module->context];
    if (!*stream)
        WJ_CUDA(cuStreamCreate, stream, NON_BLOCKING);
    // The driver has copied memory that is not pinned by the time that it returns.
    WJ_CUDA(cuMemcpyHtoDAsync, own->record, image.record,
            WJ_MAX(own->used_bytes, bytes_in_use(job)), *stream);
    memset(image.record, 0, bytes_in_use(job));
    const uint32_t *grid = job->info.workgroups;
    WJ_CUDA(cuLaunchKernel, module->function, grid[0], grid[1], grid[2], module->threads, 1, 1,
            wj_shared_bytes(job->info.lds_bytes), *stream, (void *[]){image.parameters}, NULL);
    wj_card_leave();
}

bool wj_berth_finish(wj_job *job) {
    berth *own = &berths[job->berth];
    int error = wj_cuda.cuStreamQuery(own->streams[job->module->context]);
    if (error == WJ_CUDA_NOT_READY)
        return false;
    wj_cuda_require(error, "a kernel");
    // Waves that were cut short have kept their scratch.
    own->used_bytes =
        job->news->has_fault || job->news->is_cancelled ? WJ_RECORD_BYTES : bytes_in_use(job);
    if (job->scratch)
        wj_card_free(job->scratch);
    wj_job_let_go(job);
    return true;
}
