// Runs kernels on the engine, with no driver. Launches arrive on standard input, each with the
// memory that it may touch; its outcome and its writable memory leave on standard output.
// machine.py is the other end. With --meanings, it lists the implemented instructions instead.
#include "backend/cpu/engine/engine.h"
#include "backend/cuda/cuda.h"
#include "backend/cuda/vram.h"
#include "ir/lift.h"
#include "isa/isa.h"
#include "protocol/settings.h"
#include "util/futex.h"
#include "util/log.h"
#include "util/pool.h"
#include "util/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_REGIONS = 8, SLICE_LIMIT = 5000, PAUSE = 200 };
#define CARD_LIMIT (5 * WJ_SECOND)

typedef struct {
    uint64_t target, lds_aperture, scratch_aperture, shader_clock_hz, wall_clock_hz;
} wj_test_setup;

typedef struct {
    uint64_t descriptor, arguments, packet, queue, dispatch_id;
    uint32_t grid[3], workgroup[3], lds_bytes, private_bytes;
    uint64_t region_count;
} wj_test_request;

// Followed by its bytes.
typedef struct {
    uint64_t base, size, writable;
} wj_test_region;

typedef struct {
    uint64_t pc, address;
    uint32_t interrupts, last_payload, write, workgroup[3], wave;
    int32_t lane;
    char outcome[16];
    char instruction[160];
} wj_test_reply;

static const char *const fault_names[] = {
    [WJ_FAULT_UNMAPPED] = "unmapped", [WJ_FAULT_READ_ONLY] = "read-only",
    [WJ_FAULT_APERTURE] = "aperture", [WJ_FAULT_SCRATCH] = "scratch",
    [WJ_FAULT_FETCH] = "fetch",       [WJ_FAULT_TRAP] = "trap",
    [WJ_FAULT_ILLEGAL] = "illegal",   [WJ_FAULT_UNSUPPORTED] = "unsupported",
    [WJ_FAULT_HALT] = "halt",         [WJ_FAULT_MISALIGNED] = "misaligned",
    [WJ_FAULT_IMAGE] = "image",       [WJ_FAULT_IMAGE_FORMAT] = "image format",
    [WJ_FAULT_SAMPLER] = "sampler",
};

static void receive(void *bytes, size_t size) {
    if (fread(bytes, 1, size, stdin) != size)
        wj_fatal("a request is cut short");
}

static void send_bytes(const void *bytes, size_t size) {
    if (fwrite(bytes, 1, size, stdout) != size || fflush(stdout) != 0)
        wj_fatal("cannot write a reply");
}

static void note_interrupt(void *context, uint32_t payload) {
    wj_test_reply *reply = context;
    reply->interrupts++;
    reply->last_payload = payload;
}

static const char *note_fault(const wj_fault *fault, wj_test_reply *reply) {
    reply->pc = fault->pc;
    reply->address = fault->address;
    reply->write = fault->write;
    for (int axis = 0; axis < 3; axis++)
        reply->workgroup[axis] = fault->workgroup[axis];
    reply->wave = fault->wave;
    reply->lane = fault->lane;
    (void)snprintf(reply->instruction, sizeof reply->instruction, "%s", fault->instruction);
    return fault_names[fault->kind];
}

static const char *run_workgroups(wj_runner *runner, wj_kernel *kernel, wj_test_reply *reply) {
    const uint32_t *counts = wj_kernel_describe(kernel)->workgroups;
    uint64_t total = (uint64_t)counts[0] * counts[1] * counts[2];
    for (uint64_t left = total; left;) {
        wj_workgroup *workgroup = wj_workgroup_start(runner, kernel, total - left--);
        if (!workgroup)
            wj_fatal("no memory for a workgroup");
        wj_fault fault;
        wj_run_status status = WJ_RUN_BUSY;
        for (int slice = 0; slice < SLICE_LIMIT && status != WJ_RUN_DONE && status != WJ_RUN_FAULT;
             slice++)
            status = wj_workgroup_run(runner, workgroup, &left, &fault);
        wj_workgroup_release(runner, workgroup);
        if (status != WJ_RUN_DONE)
            return status == WJ_RUN_FAULT ? note_fault(&fault, reply) : "endless";
    }
    return "done";
}

static const char *offer(wj_backend *card, wj_dispatch *dispatch) {
    wj_pool_lock();
    const char *problem = card->prepare(card, dispatch);
    wj_pool_unlock();
    return problem;
}

static const char *await_card(wj_backend *card, wj_dispatch *dispatch, wj_test_reply *reply) {
    const char *outcome = "done";
    for (wj_dispatch_status status = {0}; status.phase != WJ_DISPATCH_ENDED; usleep(PAUSE)) {
        status = card->poll(dispatch);
        if (status.fault || status.ran > CARD_LIMIT) {
            outcome = status.fault ? note_fault(status.fault, reply) : "endless";
            card->cancel(dispatch);
        }
    }
    return outcome;
}

// Gives NULL if the card declines it.
static const char *run_on_card(wj_backend *card, const wj_launch *settings, wj_test_reply *reply) {
    wj_dispatch dispatch = {.launch = *settings, .state = wj_allocate(1, card->state_bytes)};
    const char *problem, *outcome = NULL;
    card->invalidate_code(card);
    while ((problem = offer(card, &dispatch)) == wj_not_ready)
        usleep(PAUSE);
    if (!problem) {
        dispatch.start = wj_now();
        card->launch(&dispatch);
        outcome = await_card(card, &dispatch, reply);
    }
    free(dispatch.state);
    return outcome;
}

static const char *launch(wj_engine *engine, wj_runner *runner, wj_backend *card,
                          const wj_test_request *request, wj_test_reply *reply) {
    wj_launch settings = {
        .descriptor = request->descriptor,
        .arguments = request->arguments,
        .packet = request->packet,
        .queue = request->queue,
        .dispatch_id = request->dispatch_id,
        .grid = {request->grid[0], request->grid[1], request->grid[2]},
        .workgroup = {request->workgroup[0], request->workgroup[1], request->workgroup[2]},
        .lds_bytes = request->lds_bytes,
        .private_bytes = request->private_bytes,
    };
    const char *problem = NULL, *outcome = card ? run_on_card(card, &settings, reply) : NULL;
    if (outcome)
        return outcome;
    wj_engine_invalidate_code(engine);
    wj_kernel *kernel = wj_kernel_prepare(engine, &settings, &problem);
    if (!kernel) {
        (void)snprintf(reply->instruction, sizeof reply->instruction, "%s", problem);
        return "refused";
    }
    outcome = run_workgroups(runner, kernel, reply);
    wj_kernel_release(kernel);
    return outcome;
}

// With a card, it becomes VRAM.
static wj_region receive_region(void) {
    wj_test_region header;
    receive(&header, sizeof header);
    wj_region region = {header.base, header.size, wj_allocate(header.size, 1), header.writable,
                        false};
    receive(region.host, region.size);
    uint8_t *home = wj_allocate(region.size, 1);
    if (!wj_vram_adopt(home, region.size))
        wj_fatal("the card is full");
    if (!wj_vram_copy(home, region.host, region.size))
        memcpy(home, region.host, region.size);
    free(region.host);
    region.host = home;
    return region;
}

static void give_back_region(wj_address_map *memory, wj_region region) {
    wj_vram_keep_at_home(region.host);
    if (region.writable)
        send_bytes(region.host, region.size);
    wj_address_map_remove(memory, region.base, region.size);
    wj_vram_release(region.host);
    free(region.host);
}

static int list_meanings(void) {
    for (int opcode = 0; opcode < WJ_OPCODE_COUNT; opcode++)
        if (wj_has_meaning((wj_opcode)opcode))
            puts(wj_opcode_name((wj_opcode)opcode));
    return 0;
}

int main(int count_of_arguments, char **arguments) {
    if (count_of_arguments == 2 && strcmp(arguments[1], "--meanings") == 0)
        return list_meanings();
    wj_test_setup setup;
    receive(&setup, sizeof setup);
    wj_test_reply reply;
    wj_backend_config config = {
        .target = (wj_target)setup.target,
        .memory = wj_address_map_create(),
        .lds_aperture = setup.lds_aperture,
        .scratch_aperture = setup.scratch_aperture,
        .compute_units = 4,
        .lds_bytes = 65536,
        .shader_clock_hz = (uint32_t)setup.shader_clock_hz,
        .wall_clock_hz = (uint32_t)setup.wall_clock_hz,
        .interrupt = note_interrupt,
        .context = &reply,
    };
    wj_engine *engine = wj_engine_create(&config);
    wj_runner *runner = wj_runner_create();
    wj_backend *card = NULL;
    if (wj_settings()->backend == WJ_BACKEND_CUDA && wj_cuda_open()) {
        wj_address_map_set_keeper(config.memory, &wj_vram_keeper);
        card = wj_cuda_backend_create(&config);
    }

    wj_test_request request;
    while (fread(&request, sizeof request, 1, stdin) == 1) {
        if (request.region_count > MAX_REGIONS)
            wj_fatal("a request has too many regions");
        wj_region regions[MAX_REGIONS];
        size_t count = request.region_count;
        for (size_t i = 0; i < count; i++) {
            regions[i] = receive_region();
            wj_address_map_insert(config.memory, regions[i]);
        }
        reply = (wj_test_reply){0};
        const char *outcome = launch(engine, runner, card, &request, &reply);
        (void)snprintf(reply.outcome, sizeof reply.outcome, "%s", outcome);
        send_bytes(&reply, sizeof reply);
        for (size_t i = 0; i < count; i++)
            give_back_region(config.memory, regions[i]);
    }

    if (card)
        card->destroy(card);
    wj_runner_destroy(runner);
    wj_engine_destroy(engine);
    wj_address_map_destroy(config.memory);
    return 0;
}
