#include "driver/session.h"

#include "driver/driver.h"
#include "object/rocm.h"
#include "util/guard.h"
#include "util/log.h"
#include "util/thread.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// With these, a client ends within five seconds of its daemon, on a loaded host too.
enum { WATCH_MILLISECONDS = 500, GRACE_MILLISECONDS = 2000 };

// A program that only watches is no client, so it asks on a connection of its own.
void wj_driver_refresh_usage(void) {
    int saved_errno = errno;
    int socket = wj_wire_connect(wj_driver_folder());
    if (socket >= 0) {
        wj_wire_ask(socket, &(wj_message){.type = WJ_MESSAGE_REFRESH}, -1, NULL);
        close(socket);
    }
    errno = saved_errno;
}

static bool greet(wj_session *session) {
    wj_message message = {.type = WJ_MESSAGE_HELLO};
    int ledger = -1;
    if (!wj_wire_ask(session->socket, &message, -1, &ledger)) {
        wj_log("cannot use the daemon in %s: %s", wj_driver_folder(), message.refusal);
        return false;
    }
    session->reports = message.welcome.reports;
    session->machine = message.welcome.machine;
    session->account = message.welcome.account;
    session->ledger =
        mmap(NULL, sizeof *session->ledger, PROT_READ | PROT_WRITE, MAP_SHARED, ledger, 0);
    if (session->ledger == MAP_FAILED)
        wj_log("cannot map the VRAM ledger: %m");
    close(ledger);
    return session->ledger != MAP_FAILED;
}

static _Noreturn void end_program(void) {
    wj_log("ending %s, because its daemon is gone", program_invocation_short_name);
    if (ftrylockfile(stdout) == 0)
        (void)fflush_unlocked(stdout);
    _exit(EXIT_FAILURE);
}

// Launches and waits make no driver call, so a program that does not end is stopped: its VRAM and
// its peers are no longer sure.
static void *watch(void *given) {
    wj_session *session = given;
    while (wj_session_alive(session)) {
        poll(NULL, 0, WATCH_MILLISECONDS);
        session->look_around();
    }
    poll(NULL, 0, GRACE_MILLISECONDS);
    end_program();
}

// HIP drops errors of the allocations and queues that it needs itself, so that a copy would succeed
// and copy nothing.
int wj_session_pass_on(const wj_session *session, int error) {
    static wj_rocm_import runtime = {.name = "hsa_init"};
    if (error == ENODEV && session->lost && wj_rocm_find(&runtime))
        end_program();
    return error;
}

static void start_watching(wj_session *session) {
    pthread_t thread;
    if (wj_start_thread(&thread, WJ_WATCHER, WJ_BLOCK_ALL, watch, session) == 0)
        pthread_detach(thread);
}

bool wj_session_open(wj_session *session, void (*look_around)(void)) {
    const char *folder = wj_driver_folder();
    if (!folder)
        return false;
    *session = (wj_session){.asking = PTHREAD_MUTEX_INITIALIZER,
                            .socket = wj_wire_connect(folder),
                            .look_around = look_around};
    if (session->socket < 0) {
        wj_log("cannot reach the daemon in %s: %m", folder);
        return false;
    }
    wj_guard(&session->socket);
    wj_guard_pin();
    bool greeted = greet(session);
    wj_guard_unpin();
    if (greeted)
        start_watching(session);
    else
        wj_guard_close(&session->socket);
    return greeted;
}

void wj_session_abandon(wj_session *session) {
    close(session->socket);
    munmap(session->ledger, sizeof *session->ledger);
}

static void lose(wj_session *session) {
    if (!atomic_exchange(&session->lost, true))
        wj_log("lost the daemon in %s; the GPUs are no longer usable", wj_driver_folder());
}

bool wj_session_alive(wj_session *session) {
    wj_guard_pin();
    if (poll(&(struct pollfd){.fd = session->socket}, 1, 0) > 0)
        lose(session);
    wj_guard_unpin();
    return !session->lost;
}

// Replaces a request with its answer. Returns false if the daemon is lost.
static bool ask(wj_session *session, wj_message *message, int descriptor, int *answer_descriptor) {
    pthread_mutex_lock(&session->asking);
    wj_guard_pin();
    if (session->lost || !wj_wire_send(session->socket, message, descriptor) ||
        wj_wire_receive(session->socket, message, answer_descriptor) != WJ_WIRE_OK)
        lose(session);
    wj_guard_unpin();
    pthread_mutex_unlock(&session->asking);
    return !session->lost;
}

void wj_session_report(wj_session *session, const wj_kernel_report *kernel, bool abandoned) {
    wj_activity *activity = &session->ledger->activity[session->account];
    if (kernel->end)
        wj_activity_end(activity, kernel->queue, kernel->start);
    else
        wj_activity_begin(activity, kernel);
    // Waiting for the answer puts the event in the sinks before the program can see it happen.
    if (!abandoned && session->reports & (kernel->end ? WJ_REPORT_ENDS : WJ_REPORT_STARTS))
        ask(session, &(wj_message){.type = WJ_MESSAGE_KERNEL, .kernel = *kernel}, -1, NULL);
}

// The daemon may not yet have noticed that a client has ended, though the caller has.
static bool settle(wj_session *session, uint32_t gpu) {
    if (!wj_session_alive(session))
        return false;
    if (!session->machine.devices[0].integrated &&
        wj_ledger_used(session->ledger, gpu) == session->ledger->vram[session->account][gpu])
        return true;
    wj_message message = {.type = WJ_MESSAGE_SETTLE};
    return ask(session, &message, -1, NULL);
}

int wj_session_open_huge_page_folder(wj_session *session) {
    int fd = -1;
    ask(session, &(wj_message){.type = WJ_MESSAGE_HUGE_PAGES}, -1, &fd);
    return fd;
}

int wj_session_share(wj_session *session, wj_share_operation operation, wj_share *share, int sent,
                     int *received) {
    wj_message message = {.type = WJ_MESSAGE_SHARE, .share = {operation, .share = *share}};
    // With no room for a descriptor, the answer would be cut short, and the connection lost.
    int room = received ? fcntl(session->socket, F_DUPFD_CLOEXEC, 0) : -1;
    if (received && room < 0 && errno == EMFILE)
        return EMFILE;
    if (room >= 0)
        close(room);
    if (!ask(session, &message, sent, received))
        return ENODEV;
    if (!message.share.error)
        *share = message.share.share;
    return message.share.error;
}

int wj_session_identify(wj_session *session, int dmabuf, wj_share *share) {
    if (fcntl(dmabuf, F_GETFD) < 0)
        return EBADF;
    int error = wj_session_share(session, WJ_SHARE_IDENTIFY, share, dmabuf, NULL);
    return error == ENOENT ? EINVAL : error;
}

// As in Linux's amdgpu_amdkfd_gpuvm_init_mem_limits.
static uint64_t most_pinned_bytes(void) {
    const uint64_t reserve = UINT64_C(3) << 29;
    uint64_t total = wj_host_memory_bytes();
    total -= total / 64;
    return total < 2 * reserve ? total / 2 : total - reserve;
}

// The VRAM of APUs counts as pinned too, so each of these memories has only what the others leave.
static uint64_t capacity_of(const wj_session *session, uint32_t gpu) {
    const wj_device *devices = session->machine.devices;
    uint64_t own = gpu == WJ_HOST_MEMORY ? most_pinned_bytes() : devices[gpu].vram_bytes;
    if (!devices[0].integrated)
        return own;
    uint64_t left = most_pinned_bytes();
    for (uint32_t other = 0; other < WJ_MEMORIES; other++) {
        uint64_t used = other == gpu ? 0 : wj_ledger_used(session->ledger, other);
        left -= WJ_MIN(used, left);
    }
    return WJ_MIN(own, left);
}

static bool try_charge(wj_session *session, uint32_t gpu, uint64_t bytes) {
    return wj_ledger_charge(session->ledger, session->account, gpu, bytes,
                            capacity_of(session, gpu));
}

int wj_session_charge(wj_session *session, uint32_t gpu, uint64_t bytes) {
    if (try_charge(session, gpu, bytes))
        return 0;
    if (!settle(session, gpu))
        return ENODEV;
    return try_charge(session, gpu, bytes) ? 0 : ENOMEM;
}

void wj_session_refund(wj_session *session, uint32_t gpu, uint64_t bytes) {
    wj_ledger_refund(session->ledger, session->account, gpu, bytes);
}

int wj_session_available(wj_session *session, uint32_t gpu, uint64_t *bytes) {
    if (!settle(session, gpu))
        return ENODEV;
    uint64_t capacity = capacity_of(session, gpu);
    uint64_t used = wj_ledger_used(session->ledger, gpu);
    *bytes = capacity - WJ_MIN(used, capacity);
    return 0;
}
