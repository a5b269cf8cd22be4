// The daemon's loop: it admits clients, answers them, and closes the accounts of those that go.
#pragma once

#include "base/compiler_link.h"
#include "base/ledger.h"
#include "base/wire.h"
#include "daemon/owners.h"
#include "daemon/plugins.h"
#include "daemon/shares.h"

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

// From now on, the signals that end a daemon wait for wj_server_run.
void wj_server_hold_signals(void);

// Returns once the owners and every client are gone, or at such a signal. A failure is logged.
bool wj_server_run(wj_server *server);

// Brings the ledger up to date: it drops the clients that have hung up, other than `asking`,
// without waiting for their turn, and frees the shares that nobody holds.
void wj_server_settle(wj_server *server, const wj_client *asking);
