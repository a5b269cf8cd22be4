// Several threads use memory, events and queues at once, through KFD's calls, under a daemon.
#include "driver/driver.h"
#include "driver/start.h"
#include "util/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

enum { THREADS = 4, ROUNDS = 200, PAGE_BYTES = 4096, RING_WORDS = 64, PATIENCE_MS = 60000 };
enum { SDMA_COPY = 1, SDMA_FENCE = 5, SDMA_TRAP = 6 };

#define REQUIRE(condition) ((condition) ? (void)0 : wj_fatal("this is false: %s", #condition))
#define CALL(name, arguments) REQUIRE(wj_kfd_ioctl(AMDKFD_IOC_##name, arguments) == 0)
#define HALVES(address) (uint32_t)(uintptr_t)(address), (uint32_t)((uintptr_t)(address) >> 32)

typedef struct {
    uint32_t ring[RING_WORDS];
    _Atomic uint64_t read, write;
    uint32_t sent, received;
    _Atomic uint32_t done;
} host_page;

static uint32_t gpu_ids[2];

static uint64_t allocate(void *address, uint32_t gpu_id, uint32_t kind) {
    struct kfd_ioctl_alloc_memory_of_gpu_args block = {.va_addr = (uintptr_t)address,
                                                       .size = PAGE_BYTES,
                                                       .mmap_offset = (uintptr_t)address,
                                                       .gpu_id = gpu_id,
                                                       .flags =
                                                           kind | KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE};
    CALL(ALLOC_MEMORY_OF_GPU, &block);
    struct kfd_ioctl_map_memory_to_gpu_args map = {block.handle, (uintptr_t)gpu_ids, 2, 0};
    CALL(MAP_MEMORY_TO_GPU, &map);
    return block.handle;
}

static void release(uint64_t handle) {
    struct kfd_ioctl_unmap_memory_from_gpu_args unmap = {handle, (uintptr_t)gpu_ids, 2, 0};
    CALL(UNMAP_MEMORY_FROM_GPU, &unmap);
    CALL(FREE_MEMORY_OF_GPU, &(struct kfd_ioctl_free_memory_of_gpu_args){handle});
}

// A word goes to VRAM and back, and an interrupt says so.
static void send_round_trip(host_page *host, const void *vram, uint32_t event) {
    uint32_t words[] = {SDMA_COPY,
                        3,
                        0,
                        HALVES(&host->sent),
                        HALVES(vram),
                        SDMA_COPY,
                        3,
                        0,
                        HALVES(vram),
                        HALVES(&host->received),
                        SDMA_FENCE,
                        HALVES(&host->done),
                        1,
                        SDMA_TRAP,
                        event};
    memcpy(host->ring, words, sizeof words);
    host->write = sizeof words;
}

static void run_round(host_page *host, void *vram, uint32_t round) {
    uint32_t gpu_id = gpu_ids[round % 2];
    *host = (host_page){.sent = round};
    uint64_t pinned = allocate(host, gpu_id, KFD_IOC_ALLOC_MEM_FLAGS_USERPTR);
    uint64_t device = allocate(vram, gpu_id, KFD_IOC_ALLOC_MEM_FLAGS_VRAM);
    struct kfd_ioctl_create_event_args event = {.event_type = KFD_IOC_EVENT_SIGNAL};
    CALL(CREATE_EVENT, &event);
    struct kfd_ioctl_create_queue_args queue = {.ring_base_address = (uintptr_t)host->ring,
                                                .write_pointer_address = (uintptr_t)&host->write,
                                                .read_pointer_address = (uintptr_t)&host->read,
                                                .ring_size = sizeof host->ring,
                                                .gpu_id = gpu_id,
                                                .queue_type = KFD_IOC_QUEUE_TYPE_SDMA};
    CALL(CREATE_QUEUE, &queue);
    send_round_trip(host, vram, event.event_id);
    struct kfd_event_data awaited = {.event_id = event.event_id};
    struct kfd_ioctl_wait_events_args wait = {(uintptr_t)&awaited, 1, true, PATIENCE_MS, 0};
    CALL(WAIT_EVENTS, &wait);
    REQUIRE(wait.wait_result == KFD_IOC_WAIT_RESULT_COMPLETE);
    REQUIRE(host->done && host->received == round);
    CALL(DESTROY_QUEUE, (&(struct kfd_ioctl_destroy_queue_args){queue.queue_id, 0}));
    CALL(DESTROY_EVENT, (&(struct kfd_ioctl_destroy_event_args){event.event_id, 0}));
    release(device);
    release(pinned);
}

// The second page only keeps an address free for VRAM.
static void *work(void *unused) {
    uint8_t *pages =
        mmap(NULL, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    for (uint32_t round = 1; round <= ROUNDS; round++)
        run_round((host_page *)pages, pages + PAGE_BYTES, round);
    return unused;
}

int main(void) {
    wj_driver_read_environment();
    const wj_process *process = wj_process_get();
    REQUIRE(process && process->session.machine.count == 2);
    for (unsigned i = 0; i < 2; i++)
        gpu_ids[i] = process->gpus[i].device->gpu_id;
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
}
