#include "driver/debuggee.h"

#include "driver/debug_operations.h"
#include "exec/debugging.h"
#include "util/guard.h"
#include "util/log.h"
#include "util/thread.h"
#include "util/untraced.h"
#include "util/util.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MODE_ENABLES = 1 };
// Otherwise ROCr writes a core dump of the GPU at each fault, which it takes to be the driver's
// job.
enum { DRIVER_DUMPS_CORE = 1 };
// A descriptor's number may change under a wait.
enum { PATIENCE_MILLISECONDS = 200 };

static struct debuggee {
    // The next connection's socket is made beforehand, since a new one would take the lowest number
    // from under the program. One thread at a time has `is_busy`, and with it this.
    int requests, bell;
    atomic_bool is_busy;
    wj_debug_session session;
} own = {.requests = -1, .bell = -1};

static void open_socket(int *place) {
    wj_guard_close(place);
    *place = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    wj_guard(place);
}

void wj_prepare_for_debuggers(void) {
    open_socket(&own.requests);
}

static bool connect_to_tracer(int *place) {
    struct sockaddr_un address = wj_debug_address(getpid());
    wj_guard_pin();
    bool is_there = connect(*place, (struct sockaddr *)&address, sizeof address) == 0;
    struct ucred peer = is_there ? wj_debug_peer(*place) : (struct ucred){0};
    wj_guard_unpin();
    if (peer.pid && peer.pid == wj_tracer_of(getpid()))
        return true;
    // That is notice of a debugger to come, which waits for the end of the connection.
    if (peer.pid && (peer.uid == geteuid() || peer.uid == 0)) {
        wj_hide_threads();
        wj_outwait_stoppable_work();
    }
    if (is_there)
        open_socket(place);
    return false;
}

// Returns false at the end of the connection.
static bool answer(wj_debug_message *message) {
    wj_guard_pin();
    struct pollfd requests = {.fd = own.requests, .events = POLLIN};
    ssize_t size = recv(own.requests, message, sizeof *message, 0);
    bool is_early = size < 0 && (errno == EAGAIN || errno == EINTR);
    wj_guard_unpin();
    if (is_early)
        poll(&requests, 1, PATIENCE_MILLISECONDS);
    if (size < (ssize_t)offsetof(wj_debug_message, memory))
        return is_early;
    wj_do_debug_operation(wj_process_peek(), &own.session, message);
    wj_guard_pin();
    bool is_sent = send(own.requests, message, (size_t)size, MSG_NOSIGNAL) == size;
    wj_guard_unpin();
    return is_sent && own.session.is_enabled;
}

// The second connection says that a thread which the debugger cannot stop is there to answer.
static void *serve(void *unused) {
    wj_debug_message *message = wj_allocate(1, sizeof *message);
    open_socket(&own.bell);
    if (connect_to_tracer(&own.bell))
        while (answer(message)) {
        }
    if (own.session.is_enabled)
        wj_abandon_debugging(wj_process_peek(), &own.session);
    free(message);
    wj_guard_close(&own.bell);
    open_socket(&own.requests);
    own.is_busy = false;
    return unused;
}

void wj_look_for_debugger(void) {
    if (!wj_process_peek() || atomic_exchange(&own.is_busy, true))
        return;
    if (!connect_to_tracer(&own.requests)) {
        own.is_busy = false;
        return;
    }
    wj_hide_threads();
    pthread_t thread;
    int error = wj_start_thread(&thread, "debug", WJ_BLOCK_ASYNCHRONOUS, serve, NULL);
    if (error)
        wj_give_up("cannot start a thread to answer the debugger: %s", strerror(error));
    pthread_detach(thread);
}

void wj_tell_debugger(void *context, uint64_t exceptions) {
    (void)context;
    if (!(exceptions & own.session.reported))
        return;
    wj_guard_pin();
    (void)send(own.bell, ".", 1, MSG_NOSIGNAL);
    wj_guard_unpin();
}

int wj_kfd_enable_runtime(wj_process *process, void *argument) {
    const uint64_t exception = WJ_EXCEPTION(WJ_EC_PROCESS_RUNTIME);
    wj_runtime_enable_args *args = argument;
    wj_debug_session *session = &own.session;
    bool enables = args->mode & MODE_ENABLES;
    args->capabilities = DRIVER_DUMPS_CORE;
    if (enables == session->has_runtime)
        return enables ? EBUSY : 0;
    if (enables && process->queues.count)
        return EEXIST;
    wj_look_for_debugger();
    while (own.is_busy && !session->is_enabled)
        poll(NULL, 0, 1);
    session->debug_list = enables ? args->debug_list : 0;
    session->has_runtime = enables;
    if (!(session->reported & exception))
        return 0;
    session->holds_runtime = true;
    session->exceptions |= exception;
    wj_tell_debugger(NULL, exception);
    while (session->holds_runtime && session->is_enabled)
        poll(NULL, 0, 1);
    return 0;
}

bool wj_runtime_takes_exceptions(void) {
    return own.session.has_runtime;
}

void wj_forget_debugger_after_fork(void) {
    close(own.requests);
    close(own.bell);
    own = (struct debuggee){.requests = -1, .bell = -1};
    wj_debugging = (wj_debugging_state){0};
}
