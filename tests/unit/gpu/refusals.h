// Catches what a queue says as it fails.
#pragma once

#include "gpu/device.h"
#include "rig.h"

#include <unistd.h>

static struct {
    int log, real_stderr;
    atomic_bool hung;
} refusal;

static void on_hang(void *context) {
    (void)context;
    refusal.hung = true;
}

// Call it while there is no queue.
static inline void await_refusal(wj_target target) {
    rig.gpu->config.target = target;
    rig.gpu->config.callbacks.hang = on_hang;
    refusal.hung = false;
    refusal.log = memfd_create("log", 0);
    refusal.real_stderr = dup(STDERR_FILENO);
    dup2(refusal.log, STDERR_FILENO);
}

// Waits for the message, and then destroys the queues.
static inline void assert_refusal(const char *words) {
    char message[512] = "";
    uint64_t give_up = wj_now() + 60 * WJ_SECOND;
    while (pread(refusal.log, message, sizeof message - 1, 0) <= 0 && wj_now() < give_up)
        usleep(100);
    destroy_queues();
    dup2(refusal.real_stderr, STDERR_FILENO);
    close(refusal.real_stderr);
    close(refusal.log);
    if (!strstr(message, words))
        fail_msg("'%s' is not in '%s'", words, message);
}
