// A running daemon's state, and its clients.
#pragma once

#include "daemon/owners.h"
#include "daemon/plugins.h"
#include "daemon/shares.h"
#include "daemon/tree.h"
#include "protocol/compiler_link.h"
#include "protocol/ledger.h"
#include "protocol/wire.h"

#include <limits.h>

typedef struct {
    int socket; // -1 for an unused account.
    uint32_t account;
    pid_t pid;
    bool uses_gpus; // It has said hello. Others only ask a question, and go.
    char name[16];
} wj_client;

typedef struct {
    // Set by whoever starts it.
    wj_machine machine;
    wj_plugins *plugins;
    const char *folder;
    int listener;
    bool is_permanent; // It serves until a signal, whoever is left.
    wj_owners owners;
    wj_compiler compiler;

    wj_ledger *ledger;
    int ledger_fd;
    wj_shares *shares;
    int huge_page_folder;
    uint32_t client_count;
    uint32_t account_limit;
    uint64_t clients_served; // Those that have used the GPUs.
    wj_client clients[WJ_MAX_CLIENTS];
} wj_server;

typedef struct {
    wj_server *server;
    wj_client *client;
    wj_message message;
    int descriptor; // It came along, or is -1. A handler that keeps it sets this to -1.
} wj_request;

// Sends the request's message back, as the handler has left it. `descriptor` is -1 for none.
bool wj_answer(const wj_request *request, int descriptor);
bool wj_refuse(const wj_client *client, const char *reason);

// Its sysfs tree, whose path goes in `root`.
wj_tree wj_server_tree(const wj_server *server, char root[PATH_MAX]);

// Undoes what a client's requests have left, and closes its account.
void wj_server_drop(wj_server *server, wj_client *client);

// Brings the ledger up to date: it drops the clients that have hung up, other than `asking`,
// without waiting for their turn, and frees the shares that nobody holds.
void wj_server_settle(wj_server *server, const wj_client *asking);
