// The protocol between clients and the daemon: messages over a Unix stream socket. A client asks,
// and the daemon answers with one message. Either may carry a descriptor.
//
// A message's type gives its length. It is sent in one call, which Linux delivers whole, so the
// daemon never waits for the rest of one.
#pragma once

#include "protocol/activity.h"
#include "protocol/share.h"
#include "target/device.h"

#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

// The launcher names the daemon's folder in this variable. The folder holds the socket, and a tree
// that stands in for parts of /dev and /sys.
#define WJ_FOLDER_VARIABLE "WAVEJIT_DAEMON_DIR"
#define WJ_SOCKET_NAME "daemon.sock"
#define WJ_TREE_NAME "wavejit-root"

// With this and its pid, a library that has no daemon asks the command for a private one. The
// answer, on the command's input, is the folder.
#define WJ_PRELOAD_ARGUMENT "--for-preloaded-library"

// The events of kernels that a client must report.
enum { WJ_REPORT_STARTS = 1, WJ_REPORT_ENDS = 2 };

// Raise it with every change to a message, a device record or the ledger.
enum { WJ_WIRE_VERSION = 7 };

typedef enum {
    WJ_MESSAGE_REFUSED, // The answer to what cannot be done. Its number and layout never change.
    WJ_MESSAGE_HELLO,
    WJ_MESSAGE_WELCOME,    // Carries the ledger's descriptor.
    WJ_MESSAGE_SETTLE,     // Echoed once the accounts of departed clients are closed.
    WJ_MESSAGE_HUGE_PAGES, // Echoed with a folder whose files get huge pages, if there is one.
    WJ_MESSAGE_COMPILER,   // Echoed with a connection to the compiler.
    WJ_MESSAGE_STATUS,     // Echoed with a file of JSON.
    WJ_MESSAGE_KERNEL,     // Echoed once the plugins have dealt with it.
    WJ_MESSAGE_ADOPT,      // Echoed once the daemon will outlive a process. May carry its pidfd.
    WJ_MESSAGE_SHARE,
    WJ_MESSAGE_REFRESH, // Echoed once the tree's files of memory use are up to date.
    WJ_MESSAGE_TYPE_COUNT,
} wj_message_type;

typedef struct {
    uint32_t version; // Set by wj_wire_send.
    uint32_t type;
    union {
        char refusal[256];
        wj_kernel_report kernel;
        struct {
            uint32_t account;
            wj_machine machine;
            uint32_t reports;
        } welcome;
        int32_t adopted_pid;
        wj_share_message share;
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
int wj_wire_connect(const char *folder); // EACCES if another user listens there.

// The process at the other end, or -1 if it is another user's. It is 0 in another pid namespace.
pid_t wj_wire_peer(int socket);

// Never blocks: a peer that does not read loses its connection. `descriptor` is -1 for none.
bool wj_wire_send(int socket, const wj_message *message, int descriptor);

// Stores a descriptor that came along, or -1. With NULL, a message that has one is malformed.
wj_wire_status wj_wire_receive(int socket, wj_message *message, int *descriptor);

// Replaces a request with its answer. A failure reads as a refusal that gives the cause.
bool wj_wire_ask(int socket, wj_message *message, int descriptor, int *answer_descriptor);
