// A debugger enables debugging before its target has even loaded this library, and may attach to
// one that has yet to open a GPU. So until the target connects, the debugger's own process answers
// for it, and a thread there waits to tell it what has been asked.
#include "driver/debugger.h"

#include "driver/debug_link.h"
#include "util/log.h"
#include "util/thread.h"
#include "util/util.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ANSWER_SECONDS = 30, NOTICE_SECONDS = 3 };

typedef struct target {
    struct target *next;
    pid_t pid;
    int listener, notifier;
    pthread_t thread;
    pthread_mutex_t lock; // Over the rest.
    pthread_cond_t has_connected;
    int requests, bell; // -1 until it has.
    bool is_dropped;
    uint64_t exceptions;
    wj_runtime_info runtime; // When it connected.
    wj_debug_message message;
} target;

static target *targets;
static pthread_mutex_t targets_lock = PTHREAD_MUTEX_INITIALIZER;

// Replaces the message with its answer.
static void ask(target *own, size_t bytes) {
    wj_debug_message *message = &own->message;
    ssize_t size = (ssize_t)(offsetof(wj_debug_message, memory) + bytes);
    errno = 0;
    if (TEMP_FAILURE_RETRY(send(own->requests, message, (size_t)size, MSG_NOSIGNAL)) == size &&
        TEMP_FAILURE_RETRY(recv(own->requests, message, (size_t)size, 0)) == size)
        return;
    if (errno == EAGAIN)
        wj_log("the GPUs of process %d do not answer; one of its threads may have been stopped "
               "with a lock that they need",
               own->pid);
    shutdown(own->requests, SHUT_RDWR);
    message->result = ESRCH;
}

// -1 once the listener has been shut down.
static int accept_target(const target *own) {
    for (;;) {
        int socket = TEMP_FAILURE_RETRY(accept4(own->listener, NULL, NULL, SOCK_CLOEXEC));
        if (socket < 0 || wj_debug_peer(socket).pid == own->pid)
            return socket;
        close(socket);
    }
}

static void close_connections(const target *own) {
    close(own->requests);
    close(own->bell);
}

static void introduce(target *own, int requests, int bell) {
    pthread_mutex_lock(&own->lock);
    close_connections(own);
    own->requests = requests;
    own->bell = bell;
    if (own->is_dropped)
        shutdown(bell, SHUT_RDWR);
    setsockopt(requests, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = ANSWER_SECONDS},
               sizeof(struct timeval));
    own->message.args = (wj_debug_args){
        .operation = WJ_DEBUG_ENABLE,
        .enable = {.exceptions = own->exceptions, .info_bytes = sizeof own->runtime}};
    ask(own, sizeof own->runtime);
    if (!own->message.result)
        memcpy(&own->runtime, own->message.memory, sizeof own->runtime);
    pthread_cond_signal(&own->has_connected);
    pthread_mutex_unlock(&own->lock);
}

// The target connects again after an exec.
static void *listen_to_target(void *given) {
    target *own = given;
    for (int requests, bell; (requests = accept_target(own)) >= 0;) {
        if ((bell = accept_target(own)) < 0) {
            close(requests);
            break;
        }
        introduce(own, requests, bell);
        for (char ring; TEMP_FAILURE_RETRY(recv(bell, &ring, 1, 0)) > 0;)
            if (write(own->notifier, &ring, 1) < 0 && errno != EAGAIN)
                break;
    }
    return NULL;
}

static void free_target(target *own) {
    close_connections(own);
    close(own->listener);
    close(own->notifier);
    free(own);
}

static void drop_target(target **place) {
    target *own = *place;
    *place = own->next;
    pthread_mutex_lock(&own->lock);
    own->is_dropped = true;
    shutdown(own->listener, SHUT_RDWR);
    shutdown(own->bell, SHUT_RDWR);
    pthread_mutex_unlock(&own->lock);
    pthread_join(own->thread, NULL);
    free_target(own);
}

// Such a process looks for a debugger twice a second.
static bool has_opened_gpus(pid_t pid) {
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d/task", pid);
    int folder = open(path, O_RDONLY | O_CLOEXEC);
    bool has = false;
    _Alignas(struct dirent64) char entries[1024];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (char *next = entries; next < entries + size;
             next += ((struct dirent64 *)next)->d_reclen)
            has |= wj_thread_is_named(folder, ((struct dirent64 *)next)->d_name, WJ_WATCHER);
    close(folder);
    return has;
}

void wj_give_notice_of_debugger(pid_t pid) {
    if (tgkill(pid, pid, 0) < 0 || !has_opened_gpus(pid))
        return;
    target own = {.pid = pid, .listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)};
    struct sockaddr_un address = wj_debug_address(pid);
    const struct timeval patience = {.tv_sec = NOTICE_SECONDS};
    setsockopt(own.listener, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    bool listens = bind(own.listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                   listen(own.listener, 1) == 0;
    struct pollfd connection = {.fd = listens ? accept_target(&own) : -1, .events = POLLIN};
    close(own.listener);
    if (connection.fd < 0)
        return;
    TEMP_FAILURE_RETRY(poll(&connection, 1, 1000 * NOTICE_SECONDS));
    close(connection.fd);
}

static int enable(wj_debug_args *args) {
    target *own = wj_allocate(1, sizeof *own);
    own->pid = (pid_t)args->pid;
    own->requests = own->bell = -1;
    own->exceptions = args->enable.exceptions;
    own->notifier = fcntl((int)args->enable.notifier, F_DUPFD_CLOEXEC, 0);
    own->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    pthread_mutex_init(&own->lock, NULL);
    pthread_cond_init(&own->has_connected, NULL);
    struct sockaddr_un address = wj_debug_address(own->pid);
    int error = own->notifier < 0 ? EBADF : 0;
    if (!error && (bind(own->listener, (struct sockaddr *)&address, sizeof address) < 0 ||
                   listen(own->listener, SOMAXCONN) < 0))
        error = errno == EADDRINUSE ? EALREADY : errno;
    if (error ||
        (error = wj_start_thread(&own->thread, "link", WJ_BLOCK_ALL, listen_to_target, own))) {
        free_target(own);
        return error;
    }
    own->next = targets;
    targets = own;
    struct timespec deadline = {.tv_sec = time(NULL) + ANSWER_SECONDS};
    pthread_mutex_lock(&own->lock);
    for (bool waits = has_opened_gpus(own->pid); waits && own->requests < 0 && !error;)
        error = pthread_cond_timedwait(&own->has_connected, &own->lock, &deadline);
    memcpy(wj_user_pointer(args->enable.info), &own->runtime,
           WJ_MIN(args->enable.info_bytes, sizeof own->runtime));
    pthread_mutex_unlock(&own->lock);
    args->enable.info_bytes = sizeof own->runtime;
    if (error)
        wj_log("the GPUs of process %d do not answer, so their waves cannot be seen", own->pid);
    return 0;
}

static int answer_for_absent(const wj_process *process, wj_debug_message *message) {
    switch (message->args.operation) {
    case WJ_DEBUG_DISABLE:
    case WJ_DEBUG_SEND_RUNTIME_EVENT:
    case WJ_DEBUG_SET_EXCEPTIONS:
    case WJ_DEBUG_SET_FLAGS: return 0;
    case WJ_DEBUG_QUERY_EVENT: return EAGAIN;
    case WJ_DEBUG_QUERY_EXCEPTION: return ENODATA;
    case WJ_DEBUG_LIST_QUEUES: wj_end_debug_entries(message, 0, sizeof(wj_queue_entry)); return 0;
    case WJ_DEBUG_LIST_DEVICES: wj_list_debug_devices(message, &process->session.machine); return 0;
    default: return EACCES;
    }
}

static int pass_on(const wj_process *process, target *own, wj_debug_args *args, void *memory,
                   size_t bytes) {
    wj_debug_message *message = &own->message;
    pthread_mutex_lock(&own->lock);
    if (args->operation == WJ_DEBUG_SET_EXCEPTIONS)
        own->exceptions = args->event.exceptions;
    message->args = *args;
    if (bytes)
        memcpy(message->memory, memory, bytes);
    if (own->requests < 0)
        message->result = answer_for_absent(process, message);
    else
        ask(own, bytes);
    if (bytes)
        memcpy(memory, message->memory, bytes);
    *args = message->args;
    int result = message->result;
    pthread_mutex_unlock(&own->lock);
    return result;
}

static int debug(wj_process *process, wj_debug_args *args) {
    uint64_t bytes, memory = wj_debug_memory_of(args, &bytes);
    uint32_t operation = args->operation;
    target **place = &targets;
    while (*place && (*place)->pid != (pid_t)args->pid)
        place = &(*place)->next;
    pid_t tracer = wj_tracer_of((pid_t)args->pid);
    if (tracer != getpid() && (operation != WJ_DEBUG_DISABLE || !*place))
        return tracer < 0 ? ESRCH : EPERM;
    if (bytes && !memory)
        return EFAULT;
    if (operation >= WJ_DEBUG_OPERATIONS || bytes > WJ_MOST_DEBUG_BYTES)
        return EINVAL;
    if (operation == WJ_DEBUG_ENABLE)
        return *place ? EALREADY : memory ? enable(args) : EFAULT;
    if (!*place)
        return EINVAL;
    int result = pass_on(process, *place, args, wj_user_pointer(memory), bytes);
    if (operation == WJ_DEBUG_DISABLE)
        drop_target(place);
    return result;
}

int wj_kfd_debug(wj_process *process, void *argument) {
    pthread_mutex_lock(&targets_lock);
    int result = debug(process, argument);
    pthread_mutex_unlock(&targets_lock);
    return result;
}
