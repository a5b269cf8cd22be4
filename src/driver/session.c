#include "driver/session.h"

#include "base/descriptor.h"
#include "base/log.h"
#include "base/util.h"
#include "base/wire.h"
#include "driver/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static char folder[PATH_MAX];

static void read_folder(void) {
    const char *value = getenv(WJ_FOLDER_VARIABLE);
    if (value)
        (void)snprintf(folder, sizeof folder, "%s", value);
}

const char *wj_driver_folder(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_folder);
    return *folder ? folder : NULL;
}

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
    // A daemon that has already refused and hung up has still left its reason.
    wj_wire_send(session->socket, &message, -1);
    wj_wire_status status = wj_wire_receive(session->socket, &message, &ledger);
    if (status == WJ_WIRE_OK && message.type == WJ_MESSAGE_REFUSED) {
        wj_log("the daemon in %s refused this process: %s", folder, message.refusal);
        return false;
    }
    if (status != WJ_WIRE_OK || message.type != WJ_MESSAGE_WELCOME) {
        wj_log("the daemon in %s did not answer", folder);
        return false;
    }
    session->machine = message.welcome.machine;
    session->account = message.welcome.account;
    session->ledger =
        mmap(NULL, sizeof *session->ledger, PROT_READ | PROT_WRITE, MAP_SHARED, ledger, 0);
    if (session->ledger == MAP_FAILED)
        wj_log("cannot map the VRAM ledger: %m");
    close(ledger);
    return session->ledger != MAP_FAILED;
}

bool wj_session_open(wj_session *session) {
    *session = (wj_session){.asking = PTHREAD_MUTEX_INITIALIZER};
    session->socket = wj_move_descriptor_aside(wj_wire_connect(wj_driver_folder()));
    if (session->socket < 0) {
        wj_log("cannot reach the daemon in %s: %m", folder);
        return false;
    }
    if (greet(session))
        return true;
    close(session->socket);
    return false;
}

void wj_session_abandon(wj_session *session) {
    close(session->socket);
    munmap(session->ledger, sizeof *session->ledger);
}

static void lose(wj_session *session) {
    if (!atomic_exchange(&session->lost, true))
        wj_log("lost the daemon in %s; the GPUs are no longer usable", folder);
}

bool wj_session_alive(wj_session *session) {
    if (poll(&(struct pollfd){.fd = session->socket}, 1, 0) > 0)
        lose(session);
    return !session->lost;
}

// Replaces a request with its answer.
static bool ask(wj_session *session, wj_message *message, int sent, int *received) {
    pthread_mutex_lock(&session->asking);
    if (!wj_wire_send(session->socket, message, sent) ||
        wj_wire_receive(session->socket, message, received) != WJ_WIRE_OK)
        lose(session);
    pthread_mutex_unlock(&session->asking);
    return !session->lost;
}

// The daemon may not yet have noticed that a client has ended, though the caller has.
static bool settle(wj_session *session, uint32_t gpu) {
    if (!wj_session_alive(session))
        return false;
    if (wj_ledger_used(session->ledger, gpu) == session->ledger->vram[session->account][gpu])
        return true;
    wj_message message = {.type = WJ_MESSAGE_SETTLE};
    return ask(session, &message, -1, NULL);
}

int wj_session_open_huge_page_folder(wj_session *session) {
    int fd = -1;
    ask(session, &(wj_message){.type = WJ_MESSAGE_HUGE_PAGES}, -1, &fd);
    return wj_move_descriptor_aside(fd);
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

int wj_session_charge(wj_session *session, uint32_t gpu, uint64_t bytes) {
    uint64_t capacity = session->machine.devices[gpu].vram_bytes;
    if (wj_ledger_charge(session->ledger, session->account, gpu, bytes, capacity))
        return 0;
    if (!settle(session, gpu))
        return ENODEV;
    return wj_ledger_charge(session->ledger, session->account, gpu, bytes, capacity) ? 0 : ENOMEM;
}

void wj_session_refund(wj_session *session, uint32_t gpu, uint64_t bytes) {
    wj_ledger_refund(session->ledger, session->account, gpu, bytes);
}

int wj_session_available(wj_session *session, uint32_t gpu, uint64_t *bytes) {
    if (!settle(session, gpu))
        return ENODEV;
    uint64_t capacity = session->machine.devices[gpu].vram_bytes;
    uint64_t used = wj_ledger_used(session->ledger, gpu);
    *bytes = capacity - WJ_MIN(used, capacity);
    return 0;
}
