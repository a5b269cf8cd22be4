// What the daemon does with each message. A new one is a handler, and a row in requests.c.
#pragma once

#include "daemon/server.h"

typedef struct {
    wj_server *server;
    wj_client *client;
    wj_message message;
    int descriptor; // It came along, or is -1. A handler that keeps it sets this to -1.
} wj_request;

// Returns false to drop the client.
typedef bool wj_request_handler(wj_request *request);

// Sends the request's message back, as the handler has left it. `descriptor` is -1 for none.
bool wj_answer(const wj_request *request, int descriptor);
bool wj_refuse(const wj_client *client, const char *reason);

// Reads and answers one message. Returns false to drop the client.
bool wj_requests_serve(wj_server *server, wj_client *client);

// Undoes what a departing client's requests have left.
void wj_requests_forget(wj_server *server, const wj_client *client);
