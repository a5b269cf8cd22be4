// A process's connection to the daemon.
#pragma once

#include "protocol/ledger.h"
#include "protocol/wire.h"
#include "target/device.h"

#include <pthread.h>

typedef struct {
    wj_machine machine;
    wj_ledger *ledger;
    uint32_t account;
    uint32_t reports; // WJ_REPORT bits.
    int socket;
    pthread_mutex_t asking;
    atomic_bool lost;
    void (*look_around)(void);
} wj_session;

// Logs why it fails. The session must last as long as the process, which ends if the daemon does.
// A thread of this name sees to that, and calls `look_around` twice a second.
#define WJ_WATCHER "watch"
bool wj_session_open(wj_session *session, void (*look_around)(void));

// Lets go of a parent's connection, so that its account does not outlive it.
void wj_session_abandon(wj_session *session);

// Says, without waiting, whether the daemon is still there. Its loss is logged once.
bool wj_session_alive(wj_session *session);

// Returns the result of an ioctl, unless it fails for want of the daemon and its caller may be
// ROCm. The program then ends.
int wj_session_pass_on(const wj_session *session, int error);

// Says that a kernel starts or ends. One thread at a time.
void wj_session_report(wj_session *session, const wj_kernel_report *kernel, bool abandoned);

// These give 0 or an errno value. They wait for the daemon only when other clients' use matters.
// The first also takes WJ_HOST_MEMORY.
int wj_session_charge(wj_session *session, uint32_t gpu, uint64_t bytes);
int wj_session_available(wj_session *session, uint32_t gpu, uint64_t *bytes);

void wj_session_refund(wj_session *session, uint32_t gpu, uint64_t bytes);

// Replaces `share` with the daemon's answer. `sent` is a descriptor or -1, and `received` may be
// NULL. These give 0 or an errno value.
int wj_session_share(wj_session *session, wj_share_operation operation, wj_share *share, int sent,
                     int *received);
int wj_session_identify(wj_session *session, int dmabuf, wj_share *share);

// Returns -1 if the host has no such folder.
int wj_session_open_huge_page_folder(wj_session *session);
