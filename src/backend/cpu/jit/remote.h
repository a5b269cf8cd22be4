// Has a request compiled by the daemon's compiler, or by a private one when there is no daemon.
#pragma once

#include "protocol/compiler_link.h"

typedef struct {
    wj_compile_answer answer;
    char *parts[WJ_PART_COUNT];
} wj_reply;

// Call it first. Returns the compiler's build id, or 0 if that is not known.
uint64_t wj_remote_prepare(void);

// Without one, the private compiler's socket must last from one request to the next.
bool wj_remote_has_daemon(void);

// Any number of threads may wait here at once. Free the reply, whatever its status.
wj_reply wj_remote_compile(const void *request, size_t size, bool with_text);
void wj_reply_free(wj_reply *reply);

void wj_remote_reset_after_fork(void);
