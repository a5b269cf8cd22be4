// Sends the daemon arbitrary messages from two clients. Once they have gone, nothing is left.
#include "daemon/requests.h"
#include "fuzz.h"

#include <sys/socket.h>

enum { CLIENTS = 2, GIVEN_BYTES = 160 };

static wj_server server;

static void start(void) {
    wj_config config = wj_config_default();
    server.machine = wj_machine_of(&config.model, 2);
    server.plugins = wj_plugins_start(&config);
    server.folder = ".";
    server.is_permanent = true;
    server.ledger = wj_allocate(1, sizeof *server.ledger);
    server.ledger_fd = server.huge_page_folder = -1;
    server.account_limit = CLIENTS;
    server.shares = wj_shares_create(server.ledger);
}

static void send_one(input *from, int socket, unsigned how) {
    wj_message message = {.type = take_byte(from) % WJ_MESSAGE_TYPE_COUNT};
    take(from, &message.share, how & 2 ? GIVEN_BYTES : sizeof message.share);
    if (how & 4) {
        message.version = WJ_WIRE_VERSION ^ (how >> 7);
        message.type += how >> 4 & 7;
        REQUIRE(send(socket, &message, take_byte(from) + 1, MSG_NOSIGNAL) > 0);
        return;
    }
    int file = how & 8 ? memfd_create("sent", 0) : -1;
    REQUIRE(file < 0 || ftruncate(file, (off_t)(how >> 4) << 12) == 0);
    REQUIRE(wj_wire_send(socket, &message, file));
    if (file >= 0)
        close(file);
}

static int lowest_unused_descriptor(void) {
    int fd = dup(STDIN_FILENO);
    close(fd);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!server.ledger)
        start();
    int ends[CLIENTS][2], unused = lowest_unused_descriptor();
    for (uint32_t i = 0; i < CLIENTS; i++) {
        REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends[i]) == 0);
        server.clients[i] = (wj_client){.socket = ends[i][0], .account = i};
        server.client_count++;
        wj_ledger_open_account(server.ledger, i);
    }
    input from = {data, size};
    for (bool stays = true; stays && from.size;) {
        unsigned how = take_byte(&from);
        send_one(&from, ends[how % CLIENTS][1], how);
        stays = wj_requests_serve(&server, &server.clients[how % CLIENTS]);
    }
    for (uint32_t i = 0; i < CLIENTS; i++) {
        wj_server_drop(&server, &server.clients[i]);
        close(ends[i][1]);
    }
    wj_shares_sweep(server.shares);
    REQUIRE(!wj_ledger_used(server.ledger, 0) && !wj_ledger_used(server.ledger, 1));
    REQUIRE(lowest_unused_descriptor() == unused);
    return 0;
}
