#include "check/shadow_memory.h"

#include "util/guard.h"
#include "util/log.h"
#include "util/util.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// A large shadow is made of private mappings of one file of ones.
#define ONES_BYTES (UINT64_C(8) << 20)
#define SMALL_SHADOW (UINT64_C(64) << 10)

static int ones = -1;

static void make_ones(void) {
    ones = memfd_create("wavejit-undefined", MFD_CLOEXEC);
    void *bytes = ones >= 0 && ftruncate(ones, ONES_BYTES) == 0
                      ? mmap(NULL, ONES_BYTES, PROT_WRITE, MAP_SHARED, ones, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        wj_give_up("cannot make shadow memory: %m");
    munmap(memset(bytes, UINT8_MAX, ONES_BYTES), ONES_BYTES);
    wj_guard(&ones);
}

// The library's own mmap and munmap take the driver's lock, which comes before that of the
// allocations. So this and wj_shadow_destroy go straight to the kernel.
static void map_over(uint8_t *bytes, uint64_t size, int file) {
    int flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
    if (syscall(SYS_mmap, bytes, size, PROT_READ | PROT_WRITE, flags, file, 0L) == -1)
        wj_give_up("cannot map %llu bytes of shadow memory: %m", (unsigned long long)size);
}

uint8_t *wj_shadow_create(uint64_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint8_t *shadow = wj_reserve(size, "shadow memory");
    if (size <= SMALL_SHADOW)
        return memset(shadow, UINT8_MAX, size);
    pthread_once(&once, make_ones);
    wj_guard_pin();
    for (uint64_t done = 0; done < size; done += ONES_BYTES)
        map_over(shadow + done, WJ_MIN(ONES_BYTES, size - done), ones);
    wj_guard_unpin();
    return shadow;
}

void wj_shadow_discard(uint8_t *shadow, uint64_t size) {
    if (shadow)
        map_over(shadow, size, -1);
}

void wj_shadow_destroy(uint8_t *shadow, uint64_t size) {
    if (shadow)
        syscall(SYS_munmap, shadow, size);
}
