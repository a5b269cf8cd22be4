// How DBG_TRAP gets from a debugger's process to its target's, since no kernel lies between them.
//
// The debugger listens on an abstract socket that is named for the target. That connects twice:
// once for requests, and once for a bell, which it rings when it has raised an exception. Each side
// makes sure that the debugger traces the target, which only a process that may do so can. A
// listener that does not trace it yet only gives notice that it will.
#pragma once

#include "driver/debug_abi.h"
#include "target/device.h"

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

enum { WJ_MOST_DEBUG_BYTES = 128 << 10 };

// A request, or its answer. Only as much of `memory` is sent as the arguments point to.
typedef struct {
    int32_t result; // An errno value, or a count with its sign changed.
    wj_debug_args args;
    _Alignas(uint64_t) uint8_t memory[WJ_MOST_DEBUG_BYTES];
} wj_debug_message;

// The address in a debugger's process that its arguments point to, or 0, and the size.
uint64_t wj_debug_memory_of(const wj_debug_args *args, uint64_t *bytes);

// Puts an entry in the list of an answer, as far as there is room.
void wj_put_debug_entry(wj_debug_message *message, uint32_t index, const void *entry, size_t bytes);
// Gives the list its length.
void wj_end_debug_entries(wj_debug_message *message, uint32_t count, size_t entry_bytes);
void wj_list_debug_devices(wj_debug_message *message, const wj_machine *machine);

struct sockaddr_un wj_debug_address(pid_t target);

// The process that traces one: 0 for none, and -1 if that one does not exist.
pid_t wj_tracer_of(pid_t target);
// The process at the other end, whoever its user is.
struct ucred wj_debug_peer(int socket);

// Whether a thread is wavejit's, and its name goes on so. `folder` is its process's list of
// threads.
bool wj_thread_is_named(int folder, const char *id, const char *name);
