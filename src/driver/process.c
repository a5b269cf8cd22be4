#include "driver/process.h"

#include <stdatomic.h>

static wj_process *_Atomic current;
static pthread_mutex_t memory_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

bool wj_lock_memory(void) {
    return pthread_mutex_lock(&memory_lock) == 0;
}

bool wj_try_lock_memory(void) {
    return pthread_mutex_trylock(&memory_lock) == 0;
}

void wj_unlock_memory(void) {
    pthread_mutex_unlock(&memory_lock);
}

wj_process *wj_process_peek(void) {
    return current;
}

void wj_process_set(wj_process *process) {
    current = process;
}

wj_process *wj_process_forget_after_fork(void) {
    memory_lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    return atomic_exchange(&current, NULL);
}

int wj_process_find_gpu(const wj_process *process, uint32_t gpu_id) {
    return wj_machine_find(&process->session.machine, gpu_id);
}
