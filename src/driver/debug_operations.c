#include "driver/debug_operations.h"

#include "exec/debugging.h"
#include "gpu/suspension.h"
#include "util/util.h"

#include <errno.h>
#include <string.h>

// Of the exceptions that waves may be launched to trap on. Those of arithmetic are not emulated.
enum { ON_ADDRESS_WATCH = 128, ON_MEMORY_VIOLATION = 256 };
// Every access is precise anyway.
enum { PRECISE_MEMORY = 1 };

typedef struct {
    wj_process *process;
    wj_debug_session *session;
    wj_debug_message *message;
    wj_debug_args *args;
    uint32_t gpu_id, count; // While queues are visited.
} request;

static void report(const request *r, uint64_t exceptions) {
    r->session->reported = exceptions;
    wj_debugging.halts = exceptions & WJ_EXCEPTION(WJ_EC_WAVE_TRAP);
}

static void put_runtime_info(const request *r, uint32_t *bytes) {
    const wj_runtime_info info = {r->session->debug_list, r->session->has_runtime, true};
    memcpy(r->message->memory, &info, WJ_MIN(*bytes, sizeof info));
    *bytes = sizeof info;
}

static int enable(request *r) {
    wj_debugging.steps = true;
    report(r, r->args->enable.exceptions);
    put_runtime_info(r, &r->args->enable.info_bytes);
    r->session->is_enabled = true;
    return 0;
}

static void free_all_queues(const wj_process *process) {
    for (uint32_t i = 0; i < process->session.machine.count; i++)
        wj_free_queues(process->gpus[i].hardware);
}

void wj_abandon_debugging(wj_process *process, wj_debug_session *session) {
    session->reported = session->exceptions = session->flags = 0;
    wj_debugging.launch_mode = WJ_LAUNCH_NORMALLY;
    wj_debugging.halts = wj_debugging.heeds_watches = false;
    for (size_t gpu = 0; gpu < WJ_MAX_GPUS; gpu++)
        for (size_t i = 0; i < WJ_ADDRESS_WATCHES; i++)
            wj_debugging.watches[gpu][i].accesses = 0;
    free_all_queues(process);
    session->is_enabled = session->holds_runtime = false;
}

static int disable(request *r) {
    wj_abandon_debugging(r->process, r->session);
    wj_debugging.steps = false;
    free_all_queues(r->process);
    return 0;
}

static int send_runtime_event(request *r) {
    const uint64_t of_runtime = WJ_EXCEPTION(WJ_EC_PROCESS_RUNTIME);
    if (r->args->event.exceptions & of_runtime)
        r->session->holds_runtime = false;
    if (!(r->args->event.exceptions & ~of_runtime))
        return 0;
    int gpu = wj_process_find_gpu(r->process, r->args->event.gpu_id);
    if (gpu < 0)
        return ENODEV;
    wj_pass_exception_on(r->process->gpus[gpu].hardware, r->args->event.queue_id);
    return 0;
}

static int set_exceptions(request *r) {
    report(r, r->args->event.exceptions);
    return 0;
}

static int set_launch_override(request *r) {
    const uint32_t supported = ON_ADDRESS_WATCH | ON_MEMORY_VIOLATION;
    if (r->args->override.mode > 1)
        return EINVAL;
    if (r->args->override.supported & ~supported)
        return EACCES;
    uint32_t before = wj_debugging.heeds_watches ? ON_ADDRESS_WATCH : 0;
    if (r->args->override.supported & ON_ADDRESS_WATCH)
        wj_debugging.heeds_watches = r->args->override.enabled & ON_ADDRESS_WATCH;
    r->args->override.enabled = before;
    r->args->override.supported = supported;
    return 0;
}

static int set_launch_mode(request *r) {
    uint32_t mode = r->args->launch_mode;
    if (mode != WJ_LAUNCH_NORMALLY && mode != WJ_LAUNCH_HALTED && mode != WJ_LAUNCH_STEPPING)
        return EINVAL;
    wj_debugging.launch_mode = mode;
    return 0;
}

static int suspend_or_resume(request *r) {
    bool suspends = r->args->operation == WJ_DEBUG_SUSPEND_QUEUES;
    uint32_t *ids = (uint32_t *)r->message->memory;
    int done = 0;
    for (uint32_t i = 0; i < (suspends ? r->args->list.count : r->args->resume.count); i++) {
        int error = ENOENT;
        for (uint32_t gpu = 0; gpu < r->process->session.machine.count && error == ENOENT; gpu++) {
            wj_gpu *hardware = r->process->gpus[gpu].hardware;
            error = suspends ? wj_suspend_queue(hardware, ids[i], r->args->list.cleared_exceptions)
                             : wj_resume_queue(hardware, ids[i]);
        }
        ids[i] |= error == ENOENT ? WJ_QUEUE_IS_INVALID : error ? WJ_QUEUE_HAS_ERROR : 0;
        done += !error;
    }
    return -done;
}

// The mask has a bit for each of the address's low 32 that counts.
static int set_watch(request *r) {
    static const unsigned accesses_by_mode[] = {WJ_ON_LOAD, WJ_ON_STORE | WJ_ON_ATOMIC,
                                                WJ_ON_ATOMIC,
                                                WJ_ON_LOAD | WJ_ON_STORE | WJ_ON_ATOMIC};
    int gpu = wj_process_find_gpu(r->process, r->args->watch.gpu_id);
    if (gpu < 0 || r->args->watch.mode >= WJ_COUNT(accesses_by_mode))
        return gpu < 0 ? ENODEV : EINVAL;
    for (uint32_t id = 0; id < WJ_ADDRESS_WATCHES; id++) {
        wj_address_watch *watch = &wj_debugging.watches[gpu][id];
        if (watch->accesses)
            continue;
        watch->bytes = UINT64_C(1) << __builtin_ctzll(r->args->watch.mask | UINT64_C(1) << 32);
        watch->address = r->args->watch.address & -watch->bytes;
        watch->accesses = accesses_by_mode[r->args->watch.mode];
        r->args->watch.id = id;
        return 0;
    }
    return ENOMEM;
}

static int clear_watch(request *r) {
    int gpu = wj_process_find_gpu(r->process, r->args->unwatch.gpu_id);
    uint32_t id = r->args->unwatch.id;
    if (gpu < 0)
        return ENODEV;
    return id < WJ_ADDRESS_WATCHES && atomic_exchange(&wj_debugging.watches[gpu][id].accesses, 0)
               ? 0
               : EINVAL;
}

static int set_flags(request *r) {
    uint32_t wanted = r->args->flags;
    if (wanted & ~(uint32_t)PRECISE_MEMORY)
        return EACCES;
    r->args->flags = r->session->flags;
    r->session->flags = wanted;
    return 0;
}

static void visit_queues(request *r, wj_queue_visitor *visit) {
    for (uint32_t i = 0; i < r->process->session.machine.count; i++) {
        r->gpu_id = r->process->gpus[i].device->gpu_id;
        wj_visit_queues(r->process->gpus[i].hardware, visit, r);
    }
}

static void take_event(void *context, const wj_queue_config *queue, uint64_t *exceptions) {
    request *r = context;
    if (!(*exceptions & r->session->reported) || r->count++)
        return;
    uint64_t cleared = r->args->event.exceptions;
    r->args->event.exceptions = *exceptions;
    r->args->event.gpu_id = r->gpu_id;
    r->args->event.queue_id = queue->id;
    *exceptions &= ~cleared;
}

static int query_event(request *r) {
    visit_queues(r, take_event);
    if (r->count)
        return 0;
    if (!(r->session->exceptions & r->session->reported))
        return EAGAIN;
    r->args->event.exceptions =
        atomic_fetch_and(&r->session->exceptions, ~r->args->event.exceptions);
    r->args->event.gpu_id = r->args->event.queue_id = 0;
    return 0;
}

static void find_exception(void *context, const wj_queue_config *queue, uint64_t *exceptions) {
    request *r = context;
    if (queue->id != r->args->query.source || !(*exceptions & WJ_EXCEPTION(r->args->query.code)))
        return;
    r->count++;
    if (r->args->query.clears)
        *exceptions &= ~WJ_EXCEPTION(r->args->query.code);
}

// Only that of the runtime has anything to it.
static int query_exception(request *r) {
    uint32_t code = r->args->query.code;
    if (!code || code > WJ_EC_PROCESS_RUNTIME)
        return EINVAL;
    if (code != WJ_EC_PROCESS_RUNTIME) {
        visit_queues(r, find_exception);
        r->args->query.info_bytes = 0;
        return r->count ? 0 : ENODATA;
    }
    if (!r->session->exceptions)
        return ENODATA;
    put_runtime_info(r, &r->args->query.info_bytes);
    if (r->args->query.clears)
        r->session->exceptions = 0;
    return 0;
}

static void list_queue(void *context, const wj_queue_config *queue, uint64_t *exceptions) {
    request *r = context;
    const wj_queue_entry entry = {.exceptions = *exceptions,
                                  .ring = queue->ring,
                                  .write_pointer = queue->write_pointer,
                                  .read_pointer = queue->read_pointer,
                                  .save_area = queue->save_area,
                                  .queue_id = queue->id,
                                  .gpu_id = r->gpu_id,
                                  .ring_bytes = (uint32_t)queue->ring_bytes,
                                  .type = queue->type,
                                  .save_area_bytes = queue->save_area_bytes};
    if (r->count < r->args->list.count)
        *exceptions &= ~r->args->list.cleared_exceptions;
    wj_put_debug_entry(r->message, r->count++, &entry, sizeof entry);
}

static int list_queues(request *r) {
    visit_queues(r, list_queue);
    wj_end_debug_entries(r->message, r->count, sizeof(wj_queue_entry));
    return 0;
}

static int list_devices(request *r) {
    wj_list_debug_devices(r->message, &r->process->session.machine);
    return 0;
}

static const struct {
    int (*run)(request *r);
    bool needs_runtime;
} operations[WJ_DEBUG_OPERATIONS] = {
    [WJ_DEBUG_ENABLE] = {enable, false},
    [WJ_DEBUG_DISABLE] = {disable, false},
    [WJ_DEBUG_SEND_RUNTIME_EVENT] = {send_runtime_event, false},
    [WJ_DEBUG_SET_EXCEPTIONS] = {set_exceptions, false},
    [WJ_DEBUG_SET_LAUNCH_OVERRIDE] = {set_launch_override, true},
    [WJ_DEBUG_SET_LAUNCH_MODE] = {set_launch_mode, true},
    [WJ_DEBUG_SUSPEND_QUEUES] = {suspend_or_resume, true},
    [WJ_DEBUG_RESUME_QUEUES] = {suspend_or_resume, true},
    [WJ_DEBUG_SET_WATCH] = {set_watch, true},
    [WJ_DEBUG_CLEAR_WATCH] = {clear_watch, true},
    [WJ_DEBUG_SET_FLAGS] = {set_flags, false},
    [WJ_DEBUG_QUERY_EVENT] = {query_event, false},
    [WJ_DEBUG_QUERY_EXCEPTION] = {query_exception, false},
    [WJ_DEBUG_LIST_QUEUES] = {list_queues, false},
    [WJ_DEBUG_LIST_DEVICES] = {list_devices, false},
};

void wj_do_debug_operation(wj_process *process, wj_debug_session *session,
                           wj_debug_message *message) {
    uint32_t operation = message->args.operation;
    uint64_t bytes;
    wj_debug_memory_of(&message->args, &bytes);
    if (operation >= WJ_DEBUG_OPERATIONS || bytes > sizeof message->memory)
        message->result = EINVAL;
    else if (operations[operation].needs_runtime && !session->has_runtime)
        message->result = EACCES;
    else
        message->result =
            operations[operation].run(&(request){process, session, message, &message->args, 0, 0});
}
