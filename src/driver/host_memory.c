#include "driver/host_memory.h"

#include "driver/driver.h"
#include "driver/svm.h"
#include "driver/unified_memory.h"
#include "driver/userptr.h"
#include "util/util.h"

#include <errno.h>
#include <sys/mman.h>

bool wj_lease_host_memory(void *context, uint64_t address, wj_region *region) {
    const wj_process_gpu *gpu = context;
    wj_process *process = gpu->process;
    uint32_t index = (uint32_t)(gpu - process->gpus);
    bool locked = wj_lock_memory();
    bool found = wj_userptr_find(process, index, address, region) ||
                 (process->has_xnack ? wj_unified_find(process, index, address, region)
                                     : wj_svm_find(process, index, address, region));
    if (found)
        wj_address_map_lease(gpu->memory, *region);
    if (locked)
        wj_unlock_memory();
    return found;
}

// Returns NULL, and takes no lock, if the call is of no concern: it will fail, or is the driver's.
static wj_process *lock_for(const void *address, size_t size) {
    wj_process *process = wj_process_peek();
    bool is_valid = (uintptr_t)address % WJ_PAGE_BYTES == 0 && size && size < WJ_ADDRESS_LIMIT &&
                    (uintptr_t)address < WJ_ADDRESS_LIMIT;
    return process && is_valid && wj_lock_memory() ? process : NULL;
}

static void forget(wj_process *process, uint64_t address, uint64_t size) {
    if (!size)
        return;
    wj_svm_forget(process, address, size);
    wj_userptr_forget(process, address, size);
}

void wj_driver_host_unmapping(void *address, size_t size) {
    wj_process *process = lock_for(address, size);
    if (!process)
        return;
    int saved_errno = errno;
    forget(process, (uintptr_t)address, wj_round_up(size, WJ_PAGE_BYTES));
    wj_unlock_memory();
    errno = saved_errno;
}

static void restore_and_unlock(wj_process *process, uint64_t start, uint64_t end, int error) {
    wj_witnesses_restore(&process->witnesses, start, end);
    wj_unlock_memory();
    errno = error;
}

void *wj_driver_host_remap(wj_remapper *host, void *address, size_t size, size_t new_size,
                           int flags, void *wanted) {
    wj_process *process = lock_for(address, size);
    if (!process)
        return host(address, size, new_size, flags, wanted);
    uint64_t start = (uintptr_t)address, end = start + wj_round_up(size, WJ_PAGE_BYTES);
    int error = errno;
    wj_witnesses_lift(&process->witnesses, start, end);
    errno = error;
    void *moved = host(address, size, new_size, flags, wanted);
    error = errno;
    if (moved != MAP_FAILED) {
        uint64_t new_bytes = wj_round_up(new_size, WJ_PAGE_BYTES);
        uint64_t kept = moved == address ? WJ_MIN(new_bytes, end - start) : 0;
        forget(process, start + kept, end - start - kept);
        if (moved != address)
            forget(process, (uintptr_t)moved, new_bytes);
    }
    restore_and_unlock(process, start, end, error);
    return moved;
}

int wj_driver_host_advise(wj_adviser *host, void *address, size_t size, int advice) {
    bool erases_witnesses =
        advice == MADV_NORMAL || advice == MADV_RANDOM || advice == MADV_SEQUENTIAL;
    wj_process *process = erases_witnesses ? lock_for(address, size) : NULL;
    if (!process)
        return host(address, size, advice);
    // One beside the range would merge with it.
    uint64_t start = (uintptr_t)address - WJ_MIN((uintptr_t)address, WJ_PAGE_BYTES);
    uint64_t end = (uintptr_t)address + wj_round_up(size, WJ_PAGE_BYTES) + WJ_PAGE_BYTES;
    int error = errno;
    wj_witnesses_lift(&process->witnesses, start, end);
    errno = error;
    int result = host(address, size, advice);
    restore_and_unlock(process, start, end, errno);
    return result;
}
