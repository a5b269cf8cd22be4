#include "util/host_fault.h"

#include <setjmp.h>
#include <stddef.h>

typedef struct frame {
    struct frame *outer;
    const wj_attempt *attempt;
    sigjmp_buf escape;
} frame;

// Any other model may allocate on first use, which a signal handler must not.
static _Thread_local frame *current __attribute__((tls_model("initial-exec")));

bool wj_attempt_run(const wj_attempt *attempt) {
    frame own = {.attempt = attempt, .outer = current};
    if (sigsetjmp(own.escape, 0))
        return false;
    current = &own;
    attempt->work(attempt->context);
    current = own.outer;
    return true;
}

void wj_attempt_recover(const siginfo_t *signal, const ucontext_t *interrupted) {
    enum { PAGE_FAULT_WRITE = 2 };
    frame *own = current;
    bool write = interrupted->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_WRITE;
    if (!own || signal->si_code <= 0 ||
        !own->attempt->explains(own->attempt->context, (uintptr_t)signal->si_addr, write))
        return;
    current = own->outer;
    pthread_sigmask(SIG_SETMASK, &interrupted->uc_sigmask, NULL);
    siglongjmp(own->escape, 1);
}
