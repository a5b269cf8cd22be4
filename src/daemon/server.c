#include "daemon/server.h"

#include "base/ledger.h"
#include "base/log.h"
#include "base/util.h"
#include "base/wire.h"
#include "daemon/huge_pages.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

// Positions among the watched descriptors. A client's position gives its account.
enum { LISTENER, SIGNALS, OWNER, FIRST_CLIENT };
enum { OWNER_POLL_MILLISECONDS = 500 };

typedef struct {
    const wj_server_config *config;
    wj_ledger *ledger;
    int ledger_fd;
    int huge_page_folder;
    bool owner_gone;
    uint32_t client_count;
    uint32_t account_limit;
    struct pollfd watched[FIRST_CLIENT + WJ_MAX_CLIENTS];
} server;

static struct pollfd *client_of(server *self, uint32_t account) {
    return &self->watched[FIRST_CLIENT + account];
}

static void refuse(int socket, const char *reason) {
    wj_message message = {.type = WJ_MESSAGE_REFUSED};
    (void)snprintf(message.refusal, sizeof message.refusal, "%s", reason);
    wj_wire_send(socket, &message, -1);
}

static void drop(server *self, uint32_t account) {
    close(client_of(self, account)->fd);
    *client_of(self, account) = (struct pollfd){.fd = -1};
    wj_ledger_close_account(self->ledger, account);
    self->client_count--;
}

static bool is_same_user(int socket) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static void admit(server *self) {
    int socket = accept4(self->config->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0)
        return;
    uint32_t account = 0;
    while (account < self->account_limit && client_of(self, account)->fd >= 0)
        account++;
    if (account == WJ_MAX_CLIENTS || !is_same_user(socket)) {
        refuse(socket, account == WJ_MAX_CLIENTS ? "it has too many clients"
                                                 : "it belongs to another user");
        close(socket);
        return;
    }
    *client_of(self, account) = (struct pollfd){.fd = socket, .events = POLLIN};
    self->account_limit = WJ_MAX(self->account_limit, account + 1);
    self->client_count++;
    wj_ledger_open_account(self->ledger, account);
}

// Handlers return false to drop the client.
static bool welcome(server *self, uint32_t account, const wj_message *request) {
    (void)request;
    wj_message answer = {.type = WJ_MESSAGE_WELCOME, .welcome = {account, *self->config->machine}};
    return wj_wire_send(client_of(self, account)->fd, &answer, self->ledger_fd);
}

static bool settle(server *self, uint32_t account, const wj_message *request) {
    for (uint32_t other = 0; other < self->account_limit; other++) {
        struct pollfd hang_up = {.fd = client_of(self, other)->fd};
        if (other != account && poll(&hang_up, 1, 0) > 0)
            drop(self, other);
    }
    return wj_wire_send(client_of(self, account)->fd, request, -1);
}

static bool give_huge_pages(server *self, uint32_t account, const wj_message *request) {
    return wj_wire_send(client_of(self, account)->fd, request, self->huge_page_folder);
}

static bool connect_to_compiler(server *self, uint32_t account, const wj_message *request) {
    char problem[WJ_PROBLEM_BYTES];
    int connection = wj_compiler_connect(self->config->compiler, problem);
    if (connection < 0) {
        refuse(client_of(self, account)->fd, problem);
        return true;
    }
    bool sent = wj_wire_send(client_of(self, account)->fd, request, connection);
    close(connection);
    return sent;
}

static bool (*const handlers[WJ_MESSAGE_TYPE_COUNT])(server *, uint32_t, const wj_message *) = {
    [WJ_MESSAGE_HELLO] = welcome,
    [WJ_MESSAGE_SETTLE] = settle,
    [WJ_MESSAGE_HUGE_PAGES] = give_huge_pages,
    [WJ_MESSAGE_COMPILER] = connect_to_compiler,
};

static void serve(server *self, uint32_t account) {
    int socket = client_of(self, account)->fd;
    wj_message request;
    wj_wire_status status = wj_wire_receive(socket, &request, NULL);
    if (status == WJ_WIRE_OTHER_VERSION)
        refuse(socket, "it is wavejit " WJ_VERSION ", and this library is another version");
    if (status != WJ_WIRE_OK || !handlers[request.type] ||
        !handlers[request.type](self, account, &request))
        drop(self, account);
}

static void watch_owner(server *self) {
    bool gone = self->config->owner_pidfd >= 0 ? self->watched[OWNER].revents != 0
                                               : kill(self->config->owner, 0) < 0 && errno == ESRCH;
    if (gone) {
        self->owner_gone = true;
        self->watched[OWNER].fd = -1;
    }
}

static int open_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool open_ledger(server *self) {
    self->ledger_fd = memfd_create("wavejit-ledger", MFD_CLOEXEC);
    if (self->ledger_fd < 0 || ftruncate(self->ledger_fd, sizeof *self->ledger) < 0)
        return false;
    self->ledger =
        mmap(NULL, sizeof *self->ledger, PROT_READ | PROT_WRITE, MAP_SHARED, self->ledger_fd, 0);
    return self->ledger != MAP_FAILED;
}

static int patience(const server *self) {
    // A last look admits a client that connected just as its parent left.
    if (self->owner_gone)
        return self->client_count ? -1 : 0;
    return self->config->owner_pidfd >= 0 ? -1 : OWNER_POLL_MILLISECONDS;
}

void wj_server_run(const wj_server_config *config) {
    server self = {.config = config, .huge_page_folder = wj_open_huge_page_folder()};
    if (!open_ledger(&self)) {
        wj_log("cannot share the VRAM ledger: %m");
        return;
    }
    self.watched[LISTENER] = (struct pollfd){.fd = config->listener, .events = POLLIN};
    self.watched[SIGNALS] = (struct pollfd){.fd = open_signals(), .events = POLLIN};
    self.watched[OWNER] = (struct pollfd){.fd = config->owner_pidfd, .events = POLLIN};
    for (;;) {
        int ready = poll(self.watched, FIRST_CLIENT + self.account_limit, patience(&self));
        if (ready < 0 && errno == EINTR)
            continue;
        if (ready < 0 || self.watched[SIGNALS].revents || (!ready && self.owner_gone))
            return;
        for (uint32_t account = 0; account < self.account_limit; account++)
            if (client_of(&self, account)->revents)
                serve(&self, account);
        if (self.watched[LISTENER].revents)
            admit(&self);
        watch_owner(&self);
    }
}
