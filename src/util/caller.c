#include "util/caller.h"

#include "util/thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

static atomic_bool occupied;

void wj_forget_caller(void) {
    occupied = false;
}

#if defined(__x86_64__)
enum { STACK_BYTES = 8 << 20, GUARD_BYTES = 1 << 16, DEFAULT_MXCSR = 0x1f80 };

// swapcontext would do, but AddressSanitizer warns every program that calls it.
void wj_call_on_stack(void (*function)(void), void *top);
__asm__(".pushsection .text\n"
        ".globl wj_call_on_stack\n"
        ".hidden wj_call_on_stack\n"
        ".type wj_call_on_stack, @function\n"
        "wj_call_on_stack:\n"
        ".cfi_startproc\n"
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rsi, %rsp\n"
        "call *%rdi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".popsection");

static void *stack_top(void) {
    static uint8_t *top;
    if (top)
        return top;
    uint8_t *bottom = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (bottom == MAP_FAILED)
        return NULL;
    mprotect(bottom, GUARD_BYTES, PROT_NONE);
    madvise(bottom, STACK_BYTES, MADV_NOHUGEPAGE);
    // syscall() reads arguments that its caller never pushed.
    return top = bottom + STACK_BYTES - 64;
}

bool wj_run_on_caller(void (*function)(void)) {
    if (atomic_exchange(&occupied, true))
        return false;
    void *top = stack_top();
    sigset_t signals;
    int cancellation;
    unsigned mxcsr = __builtin_ia32_stmxcsr();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    wj_block_signals(WJ_BLOCK_ASYNCHRONOUS, &signals);
    __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
    if (top)
        wj_call_on_stack(function, top);
    __builtin_ia32_ldmxcsr(mxcsr);
    atomic_store_explicit(&occupied, false, memory_order_release);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    pthread_setcancelstate(cancellation, NULL);
    return top != NULL;
}
#else
bool wj_run_on_caller(void (*function)(void)) {
    (void)function;
    return false;
}
#endif
