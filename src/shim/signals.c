// wavejit has to see SIGSEGV, SIGBUS and SIGTRAP first: see util/host_fault.h and util/untraced.h.
// The program's actions are kept here. It reads and sets them as usual, and they get every signal
// that is not an emulated access's, with their own masks and flags.
#include "shim/signals.h"

#include "check/race/guards.h"
#include "driver/process.h"
#include "shim/intercept.h"
#include "util/host_fault.h"
#include "util/untraced.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

int wj_intercept_sigaction(int, const struct sigaction *, struct sigaction *) __asm__("sigaction");

// A handler on another thread may be reading one action while the next is written.
enum { VERSIONS = 8 };

typedef struct {
    struct sigaction versions[VERSIONS];
    atomic_uint taken, current;
} kept_action;

static kept_action segv_action, bus_action, trap_action;
static atomic_bool is_catching;
static _Atomic pid_t catcher; // A child of vfork shares this memory, but has actions of its own.

static bool is_caught(int number) {
    return is_catching && (number == SIGSEGV || number == SIGBUS || number == SIGTRAP);
}

static kept_action *kept_for(int number) {
    return number == SIGSEGV ? &segv_action : number == SIGBUS ? &bus_action : &trap_action;
}

static struct sigaction action_of(const kept_action *kept) {
    return kept->versions[kept->current % VERSIONS];
}

static int real_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    return WJ_NEXT(sigaction)(number, action, old);
}

static void handle(int number, siginfo_t *signal, void *interrupted) {
    if (number == SIGTRAP && wj_pass_breakpoint(signal, interrupted))
        return;
    int saved_errno = errno;
    enum { PAGE_FAULT_WRITE = 2 };
    const greg_t *registers = ((ucontext_t *)interrupted)->uc_mcontext.gregs;
    if (number == SIGSEGV && signal->si_code == SEGV_ACCERR &&
        wj_guards_admit((uintptr_t)signal->si_addr, registers[REG_ERR] & PAGE_FAULT_WRITE,
                        wj_user_pointer((uint64_t)registers[REG_RIP]))) {
        errno = saved_errno;
        return;
    }
    if (number != SIGTRAP)
        wj_attempt_recover(signal, interrupted);
    struct sigaction action = action_of(kept_for(number));
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    if (action.sa_handler == SIG_DFL) {
        // An instruction faults again when this returns. A trap, or a signal that was sent, has to
        // be resent.
        real_sigaction(number, &by_default, NULL);
        if (signal->si_code <= 0 || number == SIGTRAP)
            syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, signal);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        wj_intercept_sigaction(number, &by_default, NULL);
    errno = saved_errno;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, signal, interrupted);
    else
        action.sa_handler(number);
}

// Ignoring has to be the kernel's own, since it outlasts exec.
static int stand_in_front(int number, const struct sigaction *action) {
    if (action->sa_handler == SIG_IGN)
        return real_sigaction(number, action, NULL);
    kept_action *kept = kept_for(number);
    unsigned version = ++kept->taken;
    kept->versions[version % VERSIONS] = *action;
    kept->current = version;
    struct sigaction front = *action;
    front.sa_sigaction = handle;
    front.sa_flags = (int)(((unsigned)action->sa_flags | SA_SIGINFO) & ~SA_RESETHAND);
    return real_sigaction(number, &front, NULL);
}

WJ_INTERCEPT(int, sigaction, int number, const struct sigaction *action, struct sigaction *old) {
    if (!is_caught(number))
        return real_sigaction(number, action, old);
    struct sigaction before;
    real_sigaction(number, NULL, &before);
    if (before.sa_sigaction == handle)
        before = action_of(kept_for(number));
    int result = !action               ? 0
                 : catcher == getpid() ? stand_in_front(number, action)
                                       : real_sigaction(number, action, NULL);
    if (old && result == 0)
        *old = before;
    return result;
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    return wj_intercept_sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

// Strict C gets the second under the name of the first.
#define SIGNAL(name, flags)                                                                        \
    WJ_INTERCEPT(sighandler_t, name, int number, sighandler_t handler) {                           \
        return is_caught(number) && handler != SIG_ERR ? set_handler(number, handler, flags)       \
                                                       : WJ_NEXT(name)(number, handler);           \
    }
SIGNAL(signal, SA_RESTART)
SIGNAL(__sysv_signal, SA_RESETHAND | SA_NODEFER)

// Linux drops the handler of SIGTRAP if a thread that blocks it comes to a breakpoint.
#define SET_MASK(name)                                                                             \
    WJ_INTERCEPT(int, name, int how, const sigset_t *set, sigset_t *old) {                         \
        sigset_t own;                                                                              \
        if (set && how != SIG_UNBLOCK && wj_threads_are_hidden()) {                                \
            own = *set;                                                                            \
            sigdelset(&own, SIGTRAP);                                                              \
            set = &own;                                                                            \
        }                                                                                          \
        return WJ_NEXT(name)(how, set, old);                                                       \
    }
SET_MASK(pthread_sigmask)
SET_MASK(sigprocmask)

static void adopt_after_fork(void) {
    catcher = getpid();
}

void wj_catch_host_faults(void) {
    if (is_catching || atomic_exchange(&catcher, getpid()))
        return;
    pthread_atfork(NULL, NULL, adopt_after_fork);
    is_catching = true;
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGTRAP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        wj_intercept_sigaction(numbers[i], NULL, &action);
        stand_in_front(numbers[i], &action);
    }
}
