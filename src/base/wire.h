// The protocol between clients and the daemon: one message a packet, over a Unix socket. A client
// asks, and the daemon answers with one message, which may carry a descriptor.
#pragma once

#include "base/device.h"

#include <stdbool.h>
#include <sys/un.h>

// The launcher names the daemon's folder in this variable. The folder holds the socket, and a tree
// that stands in for parts of /dev and /sys.
#define WJ_FOLDER_VARIABLE "WAVEJIT_DAEMON_DIR"
#define WJ_SOCKET_NAME "daemon.sock"
#define WJ_TREE_NAME "root"

// Raise it with every change to a message, a device record or the ledger.
enum { WJ_WIRE_VERSION = 2 };

typedef enum {
    WJ_MESSAGE_REFUSED, // The answer to what cannot be done. Its number and layout never change.
    WJ_MESSAGE_HELLO,
    WJ_MESSAGE_WELCOME,    // Carries the ledger's descriptor.
    WJ_MESSAGE_SETTLE,     // Echoed once the accounts of departed clients are closed.
    WJ_MESSAGE_HUGE_PAGES, // Echoed with a folder whose files get huge pages, if there is one.
    WJ_MESSAGE_COMPILER,   // Echoed with a connection to the compiler.
    WJ_MESSAGE_TYPE_COUNT,
} wj_message_type;

typedef struct {
    uint32_t version; // Set by wj_wire_send.
    uint32_t type;
    union {
        char refusal[256];
        struct {
            uint32_t account;
            wj_machine machine;
        } welcome;
    };
} wj_message;

typedef enum {
    WJ_WIRE_OK,
    WJ_WIRE_CLOSED, // Or silent for longer than the socket's time-out.
    WJ_WIRE_MALFORMED,
    WJ_WIRE_OTHER_VERSION,
} wj_wire_status;

// Returns false when the socket's path would be too long.
bool wj_wire_address(const char *folder, struct sockaddr_un *address);

// These return a socket, or -1 with errno set.
int wj_wire_listen(const char *folder);
int wj_wire_connect(const char *folder);

// Never blocks: a peer that does not read loses its connection. `descriptor` is -1 for none.
bool wj_wire_send(int socket, const wj_message *message, int descriptor);

// Stores a descriptor that came along, or -1. With NULL, a message that has one is malformed.
wj_wire_status wj_wire_receive(int socket, wj_message *message, int *descriptor);
