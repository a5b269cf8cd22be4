// What the daemon does with each message. A new one is a handler, and a row in requests.c.
#pragma once

#include "daemon/server.h"

// Reads and answers one message. Returns false to drop the client.
bool wj_requests_serve(wj_server *server, wj_client *client);
