// ROCr carves small allocations from blocks of 2 MiB, so only its callers know their bounds. These
// stand in front of its functions, and pass every call on. In a run without checks that is all.
//
// For the memory check, a small allocation is followed by one of a page, so that an overrun does
// not land in its neighbour, and a free is passed on later, so that a stale pointer stays stale.
#include "check/allocations.h"
#include "check/journal.h"
#include "check/looks/watched.h"
#include "check/memory/leaks.h"
#include "check/memory/pools.h"
#include "object/rocm.h"
#include "util/util.h"

#include <pthread.h>
#include <unistd.h>

#define PAGE_BYTES UINT64_C(4096)
// Anything larger has a mapping of its own, with a guard page.
#define BLOCK_BYTES (UINT64_C(2) << 20)
#define QUARANTINE_BYTES (UINT64_C(64) << 20)
enum { QUARANTINE_SLOTS = 4096 };
enum { SUCCESS = 0, AGENT_INFO_DEVICE = 17, DEVICE_GPU = 1 };

// Pools and agents are structures of one integer, and are passed as that integer is.
typedef int allocate_function(uint64_t pool, size_t size, uint32_t flags, void **pointer);
typedef int free_function(void *pointer);

__attribute__((visibility("default"))) allocate_function hsa_amd_memory_pool_allocate;
__attribute__((visibility("default"))) free_function hsa_amd_memory_pool_free;

// The start of hsa_amd_pointer_info_t.
typedef struct {
    uint32_t size, type;
    void *agent_base, *host_base;
    size_t bytes;
    void *user_data;
    uint64_t owner;
} pointer_facts;

typedef struct {
    void *pointer;
    uint64_t size;
} held;

static struct {
    pthread_mutex_t lock;
    held slots[QUARANTINE_SLOTS];
    uint64_t first, end, bytes;
} quarantine = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pid_t allocator; // A forked child's copies of the allocations are not its leaks.

static bool is_watching(void) {
    return wj_run_watches(WJ_ANY_CHECK | WJ_WATCH_WRITES) || (wj_run() && wj_run()->lists_leaks);
}

static bool is_on_device(const void *pointer) {
    static wj_rocm_import describe = {.name = "hsa_amd_pointer_info"};
    static wj_rocm_import ask = {.name = "hsa_agent_get_info"};
    int (*describe_pointer)(const void *, pointer_facts *, void *, void *, void *) =
        wj_rocm_require(&describe);
    int (*ask_agent)(uint64_t, uint32_t, uint32_t *) = wj_rocm_require(&ask);
    pointer_facts facts = {.size = sizeof facts};
    uint32_t device = 0;
    return describe_pointer(pointer, &facts, NULL, NULL, NULL) == SUCCESS &&
           ask_agent(facts.owner, AGENT_INFO_DEVICE, &device) == SUCCESS && device == DEVICE_GPU;
}

static int release(void *pointer) {
    static wj_rocm_import real = {.name = "hsa_amd_memory_pool_free"};
    free_function *function = wj_rocm_require(&real);
    void *spacer = is_watching() ? wj_allocation_released((uintptr_t)pointer) : NULL;
    if (spacer)
        function(spacer);
    return function(pointer);
}

// Releases the oldest until there is room for `added`, or all if that is empty. Says if any went.
static bool quarantine_add(held added) {
    pthread_mutex_lock(&quarantine.lock);
    uint64_t first = quarantine.first;
    while (quarantine.first < quarantine.end &&
           (!added.size || quarantine.bytes + added.size > QUARANTINE_BYTES ||
            quarantine.end - quarantine.first == QUARANTINE_SLOTS)) {
        held oldest = quarantine.slots[quarantine.first++ % QUARANTINE_SLOTS];
        quarantine.bytes -= oldest.size;
        release(oldest.pointer);
    }
    if (added.size)
        quarantine.slots[quarantine.end++ % QUARANTINE_SLOTS] = added;
    quarantine.bytes += added.size;
    bool released = quarantine.first != first;
    pthread_mutex_unlock(&quarantine.lock);
    return released;
}

int hsa_amd_memory_pool_allocate(uint64_t pool, size_t size, uint32_t flags, void **pointer) {
    static wj_rocm_import import = {.name = "hsa_amd_memory_pool_allocate"};
    allocate_function *real = wj_rocm_require(&import);
    if (!is_watching() || !size)
        return real(pool, size, flags, pointer);
    int status = real(pool, size, flags, pointer);
    if (status != SUCCESS && quarantine_add((held){0}))
        status = real(pool, size, flags, pointer);
    if (status != SUCCESS)
        return status;
    allocator = getpid();
    bool on_device = is_on_device(*pointer);
    uint64_t span = wj_round_up(size, PAGE_BYTES);
    // A larger size would not do, as IPC insists on the true one.
    void *spacer = NULL;
    if (on_device && span < BLOCK_BYTES && wj_run_watches(WJ_CHECK_MEMORY) &&
        real(pool, PAGE_BYTES, flags, &spacer) != SUCCESS)
        spacer = NULL;
    const wj_host_stack *stack = wj_host_stack_here();
    if (on_device && wj_run_watches(WJ_CHECK_MEMORY | WJ_CHECK_INIT))
        wj_note_pool(stack, size);
    wj_watch_if_named((uintptr_t)*pointer, size, false);
    wj_allocation_made((wj_allocation){.base = (uintptr_t)*pointer,
                                       .size = size,
                                       .span = span,
                                       .on_device = on_device,
                                       .spacer = spacer,
                                       .made = stack});
    return SUCCESS;
}

int hsa_amd_memory_pool_free(void *pointer) {
    wj_unwatch((uintptr_t)pointer);
    uint64_t size =
        is_watching() ? wj_allocation_freed((uintptr_t)pointer, false, wj_host_stack_here()) : 0;
    if (!size || size > QUARANTINE_BYTES || !wj_run_watches(WJ_CHECK_MEMORY))
        return release(pointer);
    quarantine_add((held){pointer, size});
    return SUCCESS;
}

__attribute__((destructor)) static void list_leaks(void) {
    if (allocator == getpid() && wj_run()->lists_leaks)
        wj_report_leaks();
}
