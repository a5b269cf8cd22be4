#include "daemon/loop.h"

#include "daemon/huge_pages.h"
#include "daemon/requests.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

// Positions among the watched descriptors. A client's position gives its account.
enum { LISTENER, SIGNALS, OWNER, FIRST_CLIENT };
enum { OWNER_POLL_MILLISECONDS = 500, LAST_LOOK_MILLISECONDS = 10 };

static void admit(wj_server *server) {
    int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0) {
        // The listener stays ready until a descriptor is free.
        if (errno == EMFILE || errno == ENFILE)
            poll(NULL, 0, LAST_LOOK_MILLISECONDS);
        return;
    }
    wj_client client = {.socket = socket, .pid = wj_wire_peer(socket)};
    while (client.account < server->account_limit && server->clients[client.account].socket >= 0)
        client.account++;
    if (client.pid < 0 || client.account == WJ_MAX_CLIENTS) {
        wj_refuse(&client,
                  client.pid < 0 ? "it belongs to another user" : "it has too many clients");
        close(socket);
        return;
    }
    server->clients[client.account] = client;
    server->account_limit = WJ_MAX(server->account_limit, client.account + 1);
    server->client_count++;
    wj_ledger_open_account(server->ledger, client.account);
}

static sigset_t ending_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    // A held signal arrives even when it is ignored, which would defeat nohup.
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

void wj_server_hold_signals(void) {
    sigset_t signals = ending_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static bool open_ledger(wj_server *server) {
    server->ledger_fd = memfd_create("wavejit-ledger", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (server->ledger_fd < 0 || ftruncate(server->ledger_fd, sizeof *server->ledger) < 0 ||
        fcntl(server->ledger_fd, F_ADD_SEALS, F_SEAL_SHRINK) < 0)
        return false;
    server->ledger = mmap(NULL, sizeof *server->ledger, PROT_READ | PROT_WRITE, MAP_SHARED,
                          server->ledger_fd, 0);
    return server->ledger != MAP_FAILED;
}

static bool is_needed(wj_server *server) {
    if (server->is_permanent || server->client_count)
        return true;
    wj_owners_forget_ended(&server->owners);
    if (!server->owners.count)
        wj_owners_add_descendants(&server->owners, server->folder);
    return server->owners.count;
}

// Returns false when it is time to end.
static bool take_step(wj_server *server, int signals) {
    struct pollfd watched[FIRST_CLIENT + WJ_MAX_CLIENTS];
    // A last look admits a client that connected just as its parent left, and finds a descendant
    // whose environment was hidden in the middle of an exec.
    bool needed = is_needed(server);
    int patience = needed ? -1 : LAST_LOOK_MILLISECONDS;
    watched[LISTENER] = (struct pollfd){.fd = server->listener, .events = POLLIN};
    watched[SIGNALS] = (struct pollfd){.fd = signals, .events = POLLIN};
    watched[OWNER] = (struct pollfd){.fd = -1, .events = POLLIN};
    // They must all end, so it is enough to wait for one.
    if (server->owners.count && !server->client_count &&
        (watched[OWNER].fd = server->owners.list[0].pidfd) < 0)
        patience = OWNER_POLL_MILLISECONDS;
    for (uint32_t account = 0; account < server->account_limit; account++)
        watched[FIRST_CLIENT + account] =
            (struct pollfd){.fd = server->clients[account].socket, .events = POLLIN};

    int ready = poll(watched, FIRST_CLIENT + server->account_limit, patience);
    if (ready < 0)
        return errno == EINTR;
    for (uint32_t account = 0; account < server->account_limit; account++) {
        wj_client *client = &server->clients[account];
        if (watched[FIRST_CLIENT + account].revents && client->socket >= 0 &&
            !wj_requests_serve(server, client))
            wj_server_drop(server, client);
    }
    if (watched[LISTENER].revents)
        admit(server);
    return !watched[SIGNALS].revents && (needed || ready || is_needed(server));
}

bool wj_server_run(wj_server *server) {
    server->huge_page_folder = wj_open_huge_page_folder();
    sigset_t ending = ending_signals();
    int signals = signalfd(-1, &ending, SFD_CLOEXEC);
    if (signals < 0 || !open_ledger(server)) {
        wj_log("the daemon cannot start: %m");
        return false;
    }
    server->shares = wj_shares_create(server->ledger);
    while (take_step(server, signals)) {
    }
    for (uint32_t account = 0; account < server->account_limit; account++)
        if (server->clients[account].socket >= 0)
            wj_server_drop(server, &server->clients[account]);
    return true;
}
