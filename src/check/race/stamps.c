#include "check/race/stamps.h"

#include "util/futex.h"
#include "util/util.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#define SHADOW_BYTES                                                                               \
    (wj_stamp_bytes(WJ_CHUNK_BYTES / WJ_LINE_BYTES) +                                              \
     WJ_CHUNK_BYTES / WJ_USED_PAGE_BYTES * sizeof(wj_page_users))

_Atomic(void *) *_Atomic wj_stamp_directory;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void **chunks;
static size_t chunk_count;

void *wj_add_chunk(size_t index) {
    pthread_mutex_lock(&lock);
    if (!wj_stamp_directory)
        wj_stamp_directory = wj_reserve(WJ_CHUNKS * sizeof *wj_stamp_directory, "shadow memory");
    if (!wj_stamp_directory[index]) {
        chunks = (void **)wj_reallocate((void *)chunks, chunk_count + 1, sizeof *chunks);
        wj_stamp_directory[index] = chunks[chunk_count++] =
            wj_reserve(SHADOW_BYTES, "shadow memory");
    }
    pthread_mutex_unlock(&lock);
    return wj_stamp_directory[index];
}

void wj_erase_stamps(void) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < chunk_count; i++)
        madvise(chunks[i], SHADOW_BYTES, MADV_DONTNEED);
    pthread_mutex_unlock(&lock);
}

// A holder that takes long has lost its core, or is writing a report.
void wj_wait_for_lock(uint32_t *is_locked) {
    enum { SPINS = 16 };
    for (unsigned tries = 0; __atomic_exchange_n(is_locked, 1, __ATOMIC_SEQ_CST); tries++) {
        if (tries < SPINS)
            wj_relax();
        else
            sched_yield();
    }
}

void wj_spread_summary(wj_line line, wj_role_in_race role) {
    wj_stamp stamp = line.summary->stamps[role];
    uint32_t site = line.summary->sites[role];
    for (unsigned i = 0; i < WJ_LINE_DWORDS; i++) {
        line.cells[role]->stamps[i] = stamp;
        line.cells[role]->sites[i] = site;
    }
    __atomic_store_n(&line.summary->stamps[role], WJ_IN_CELLS, __ATOMIC_RELEASE);
}
