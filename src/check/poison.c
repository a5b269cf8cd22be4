#include "check/poison.h"

#include "util/util.h"

#include <sys/uio.h>
#include <unistd.h>

// A larger allocation is fresh, so it holds zeros, and filling it would cost its size in memory.
enum { LARGEST_POISONED = 2 << 20, PAGE_BYTES = 4096 };

// The host may have no access, so this does not use a pointer.
bool wj_poison(uint64_t base, uint64_t size) {
    uint32_t pattern[PAGE_BYTES / 4];
    for (size_t i = 0; i < WJ_COUNT(pattern); i++)
        pattern[i] = WJ_POISON;
    bool filled = size <= LARGEST_POISONED;
    for (uint64_t done = 0; filled && done < size; done += PAGE_BYTES) {
        struct iovec from = {pattern, WJ_MIN(PAGE_BYTES, size - done)};
        struct iovec to = {(void *)(uintptr_t)(base + done), from.iov_len};
        filled = process_vm_writev(getpid(), &from, 1, &to, 1, 0) > 0;
    }
    return filled;
}
