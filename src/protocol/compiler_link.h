// Starts the compiler process and talks to it. Whoever starts it holds its control socket, and it
// ends when that closes. Each request has a connection of its own, whose far end is sent over the
// control socket, so no descriptor of a client needs to last.
#pragma once

#include "util/descriptor.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

enum { WJ_PROBLEM_BYTES = 256 };

typedef struct {
    char path[PATH_MAX];
    wj_socket control;
} wj_compiler;

// The chosen path, or for NULL ../libexec/wavejit-compiler from the file that holds this code.
void wj_compiler_locate(wj_compiler *compiler, const char *chosen);

// Returns a connection for one request, or -1 and why. The compiler is started if need be, and the
// caller's wait() never sees it. One that has died is reported once, then started again.
int wj_compiler_connect(wj_compiler *compiler, char problem[WJ_PROBLEM_BYTES]);

// Followed by the request's bytes.
typedef struct {
    uint64_t build_id; // Of the compiler that the client expects, or 0 for any.
    uint32_t size;
    uint32_t with_text;
} wj_compile_question;

typedef enum {
    WJ_COMPILE_DONE,
    WJ_COMPILE_REFUSED, // Asking again would not help.
    WJ_COMPILE_LOST,    // The compiler crashed or was killed, perhaps because of this request.
    WJ_COMPILE_UNSENT,  // It is missing, or had died before.
} wj_compile_status;

typedef enum {
    WJ_PART_CODE,
    WJ_PART_WAVE_IR,
    WJ_PART_LLVM_IR,
    WJ_PART_ASSEMBLY,
    WJ_PART_COUNT,
} wj_compile_part;

// Followed by the parts.
typedef struct {
    uint32_t status;
    uint32_t entry;     // An offset in the code.
    uint64_t cpu_time;  // In nanoseconds, with the start of any process that it needed.
    uint64_t wait_time; // For a core, while compiling.
    uint32_t sizes[WJ_PART_COUNT];
    char problem[WJ_PROBLEM_BYTES];
} wj_compile_answer;

enum { WJ_LARGEST_PART = 1 << 30 };

// These move all the bytes, or return false.
bool wj_compiler_send(wj_socket connection, const void *bytes, size_t size);
bool wj_compiler_receive(wj_socket connection, void *bytes, size_t size);

// Makes both fail after this long without progress.
void wj_compiler_set_patience(wj_socket connection, unsigned seconds);
