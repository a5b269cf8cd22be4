// pthread_create cannot ask for CLONE_UNTRACED. So the thread that it makes clones a twin, which
// takes over its thread-local storage and the rest of its stack, and sleeps until that has ended.
#include "util/untraced.h"

#include "util/host_step.h"
#include "util/log.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { SLEEPERS_STACK_BYTES = 64 << 10, INT3 = 0xcc, NAPS_BEFORE_MESSAGE = 2000 };

typedef struct {
    void *(*run)(void *);
    void *argument;
} work;

static atomic_bool are_hidden;
static _Alignas(64) atomic_uint stoppable_workers;
static _Thread_local __attribute__((tls_model("initial-exec"))) bool is_own;

// libc's would share errno with the twin, and may hold a breakpoint.
static void call_kernel(long number, uintptr_t first, uintptr_t second, uintptr_t third) {
    register long fourth __asm__("r10") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(fourth)
                     : "rcx", "r11", "memory");
}

// No debugger hears of a breakpoint that an untraced thread comes to, as in malloc. One that cannot
// be stepped over is waited out, as debuggers take theirs out whenever the program stops.
bool wj_pass_breakpoint(const siginfo_t *signal, ucontext_t *interrupted) {
    static const char message[] = "wavejit: the GPU is held up by a breakpoint in a host function "
                                  "that it calls too; interrupt the program, and delete that\n";
    greg_t *registers = interrupted->uc_mcontext.gregs;
    if (!is_own || !are_hidden)
        return false;
    if (signal->si_code != SI_KERNEL)
        return signal->si_code == TRAP_TRACE && wj_end_host_step(registers);
    const volatile uint8_t *code = (const uint8_t *)--registers[REG_RIP];
    if (wj_begin_host_step(registers))
        return true;
    for (unsigned naps = 0; *code == INT3; naps++) {
        if (naps == NAPS_BEFORE_MESSAGE)
            call_kernel(SYS_write, STDERR_FILENO, (uintptr_t)message, sizeof message - 1);
        call_kernel(SYS_nanosleep, (uintptr_t)&(struct timespec){.tv_nsec = 1000000}, 0, 0);
    }
    return true;
}

void wj_hide_threads(void) {
    if (!atomic_exchange(&are_hidden, true))
        wj_prepare_host_steps();
}

bool wj_threads_are_hidden(void) {
    return atomic_load_explicit(&are_hidden, memory_order_relaxed);
}

bool wj_begin_stoppable_work(void) {
    stoppable_workers++;
    bool may = !are_hidden;
    if (!may)
        stoppable_workers--;
    return may;
}

void wj_end_stoppable_work(void) {
    stoppable_workers--;
}

void wj_outwait_stoppable_work(void) {
    for (unsigned naps = 0; stoppable_workers && naps < 1000; naps++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void wj_forget_stoppable_work_after_fork(void) {
    stoppable_workers = 0;
}

bool wj_is_own_thread(void) {
    return is_own;
}

static int run_twin(void *given) {
    const work *own = given;
    own->run(own->argument);
    return 0;
}

void wj_run_own_thread(void *(*run)(void *), void *argument) {
    is_own = true;
    if (!are_hidden) {
        run(argument);
        return;
    }
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                      CLONE_SYSVSEM | CLONE_UNTRACED | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    work own = {run, argument};
    _Atomic pid_t twin = 0;
    char *stack = (char *)__builtin_frame_address(0) - SLEEPERS_STACK_BYTES;
    if (clone(run_twin, stack, flags, &own, &twin, NULL, &twin) < 0)
        wj_give_up("cannot start a thread that the debugger does not stop: %m");
    for (pid_t id; (id = twin);)
        call_kernel(SYS_futex, (uintptr_t)&twin, FUTEX_WAIT, (uintptr_t)id);
}
