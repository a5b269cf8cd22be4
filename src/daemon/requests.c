#include "daemon/requests.h"

#include "daemon/procfs.h"
#include "daemon/status.h"
#include "daemon/sysfs.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool welcome(wj_request *request) {
    wj_client *client = request->client;
    if (client->uses_gpus)
        return false;
    client->uses_gpus = true;
    wj_process_facts facts;
    if (wj_procfs_facts(client->pid, &facts))
        memcpy(client->name, facts.name, sizeof client->name);
    wj_server *server = request->server;
    server->clients_served++;
    wj_plugins_join(server->plugins, client->account, client->pid, client->name);
    request->message = (wj_message){
        .type = WJ_MESSAGE_WELCOME,
        .welcome = {client->account, server->machine, wj_plugins_interests(server->plugins)}};
    return wj_answer(request, server->ledger_fd);
}

static bool report_kernel(wj_request *request) {
    wj_kernel_report *kernel = &request->message.kernel;
    if (!request->client->uses_gpus || kernel->gpu >= request->server->machine.count)
        return false;
    kernel->name[sizeof kernel->name - 1] = '\0';
    wj_plugins_report(request->server->plugins, request->client->account, kernel);
    return wj_answer(request, -1);
}

static bool settle(wj_request *request) {
    wj_server_settle(request->server, request->client);
    return wj_answer(request, -1);
}

static bool give_huge_pages(wj_request *request) {
    return wj_answer(request, request->server->huge_page_folder);
}

static bool connect_to_compiler(wj_request *request) {
    char problem[WJ_PROBLEM_BYTES];
    int connection = wj_compiler_connect(&request->server->compiler, problem);
    if (connection < 0)
        return wj_refuse(request->client, problem);
    bool sent = wj_answer(request, connection);
    close(connection);
    return sent;
}

static bool adopt(wj_request *request) {
    if (!request->server->is_permanent) {
        wj_owners_add(&request->server->owners,
                      (wj_owner){request->message.adopted_pid, request->descriptor});
        request->descriptor = -1;
    }
    return wj_answer(request, -1);
}

static bool share(wj_request *request) {
    int descriptor = wj_shares_answer(request->server->shares, request->client->account,
                                      &request->message.share, request->descriptor);
    bool sent = wj_answer(request, descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return sent;
}

static bool refresh(wj_request *request) {
    wj_server *server = request->server;
    const wj_machine *machine = &server->machine;
    wj_server_settle(server, request->client);
    wj_tree tree = wj_server_tree(server, (char[PATH_MAX]){0});
    wj_sysfs_write_usage(&tree, machine, server->ledger);
    for (uint32_t account = 0; account < server->account_limit; account++) {
        const wj_client *client = &server->clients[account];
        if (client->socket >= 0 && client->uses_gpus && client->pid)
            wj_sysfs_write_process(&tree, machine, server->ledger, account, client->pid);
    }
    return wj_answer(request, -1);
}

// Returns false to drop the client.
typedef bool request_handler(wj_request *request);

static request_handler *const handlers[WJ_MESSAGE_TYPE_COUNT] = {
    [WJ_MESSAGE_HELLO] = welcome,
    [WJ_MESSAGE_STATUS] = wj_answer_status,
    [WJ_MESSAGE_KERNEL] = report_kernel,
    [WJ_MESSAGE_SETTLE] = settle,
    [WJ_MESSAGE_HUGE_PAGES] = give_huge_pages,
    [WJ_MESSAGE_COMPILER] = connect_to_compiler,
    [WJ_MESSAGE_ADOPT] = adopt,
    [WJ_MESSAGE_SHARE] = share,
    [WJ_MESSAGE_REFRESH] = refresh,
};

static void refuse_version(const wj_request *request) {
    char reason[sizeof request->message.refusal];
    (void)snprintf(reason, sizeof reason,
                   "it is wavejit " WJ_VERSION " with protocol %d, and this is another version, "
                   "with protocol %u",
                   WJ_WIRE_VERSION, request->message.version);
    wj_refuse(request->client, reason);
}

bool wj_requests_serve(wj_server *server, wj_client *client) {
    wj_request request = {.server = server, .client = client};
    wj_wire_status status = wj_wire_receive(client->socket, &request.message, &request.descriptor);
    if (status == WJ_WIRE_OTHER_VERSION)
        refuse_version(&request);
    request_handler *handler = status == WJ_WIRE_OK ? handlers[request.message.type] : NULL;
    bool stays = handler && handler(&request);
    if (request.descriptor >= 0)
        close(request.descriptor);
    return stays;
}
