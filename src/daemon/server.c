#include "daemon/server.h"

#include "daemon/sysfs.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

bool wj_answer(const wj_request *request, int descriptor) {
    return wj_wire_send(request->client->socket, &request->message, descriptor);
}

bool wj_refuse(const wj_client *client, const char *reason) {
    wj_message message = {.type = WJ_MESSAGE_REFUSED};
    (void)snprintf(message.refusal, sizeof message.refusal, "%s", reason);
    return wj_wire_send(client->socket, &message, -1);
}

wj_tree wj_server_tree(const wj_server *server, char root[PATH_MAX]) {
    (void)snprintf(root, PATH_MAX, "%s/" WJ_TREE_NAME, server->folder);
    return (wj_tree){.root = root};
}

void wj_server_drop(wj_server *server, wj_client *client) {
    wj_shares_drop_client(server->shares, client->account);
    if (client->uses_gpus) {
        wj_plugins_leave(server->plugins, client->account);
        wj_tree tree = wj_server_tree(server, (char[PATH_MAX]){0});
        wj_sysfs_remove_process(&tree, client->pid);
    }
    wj_ledger_close_account(server->ledger, client->account);
    close(client->socket);
    client->socket = -1;
    server->client_count--;
}

void wj_server_settle(wj_server *server, const wj_client *asking) {
    for (wj_client *other = server->clients; other < server->clients + server->account_limit;
         other++)
        if (other != asking && poll(&(struct pollfd){.fd = other->socket}, 1, 0) > 0)
            wj_server_drop(server, other);
    wj_shares_sweep(server->shares);
}
