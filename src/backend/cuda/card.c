#include "backend/cuda/card.h"

#include "check/journal.h"
#include "exec/debugging.h"
#include "protocol/settings.h"
#include "target/target_id.h"
#include "util/log.h"
#include "util/thread.h"
#include "util/util.h"

#include <stdatomic.h>
#include <stdlib.h>

// Volta brought the threads that wait for one another within a warp, and CUDA 11.2 the allocations
// that wait for no kernel.
enum { OLDEST_CAPABILITY = 7, OLDEST_DRIVER = 11020 };
enum { MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76, SHARED_BYTES = 97, HAS_POOLS = 115 };
enum { KEEPS_LOCAL_MEMORY = 0x10, RELEASE_THRESHOLD = 4 };

static struct {
    wj_card_facts facts;
    bool is_open, is_inherited;
    atomic_bool is_retired, has_xnack;
    wj_cuda_handle contexts[WJ_MOST_CONTEXTS];
} card;

static int attribute_of(const wj_card_facts *facts, int attribute) {
    int value = 0;
    WJ_CUDA(cuDeviceGetAttribute, &value, attribute, facts->device);
    return value;
}

char *wj_card_find(wj_card_facts *facts) {
    char *problem = wj_cuda_load();
    if (problem)
        return problem;
    WJ_CUDA(cuDriverGetVersion, &facts->driver_version);
    if (facts->driver_version < OLDEST_DRIVER)
        return wj_format("NVIDIA's driver has CUDA %d.%d, and 11.2 is needed",
                         facts->driver_version / 1000, facts->driver_version % 1000 / 10);
    int error = wj_cuda.cuInit(0);
    error = error ? error : wj_cuda.cuDeviceGet(&facts->device, 0);
    if (error)
        return wj_format("NVIDIA's driver finds no card to use (%s)", wj_cuda_error(error));
    WJ_CUDA(cuDeviceGetName, facts->name, sizeof facts->name, facts->device);
    facts->major = attribute_of(facts, MAJOR);
    facts->minor = attribute_of(facts, MINOR);
    facts->multiprocessors = attribute_of(facts, MULTIPROCESSORS);
    facts->shared_bytes = attribute_of(facts, SHARED_BYTES);
    if (facts->major < OLDEST_CAPABILITY)
        return wj_format("the %s has compute capability %d.%d, and 7.0 is needed", facts->name,
                         facts->major, facts->minor);
    if (!attribute_of(facts, HAS_POOLS))
        return wj_format("the driver of the %s has no memory pools", facts->name);
    return NULL;
}

wj_card_facts wj_card_require(void) {
    wj_card_facts facts;
    char *problem = wj_card_find(&facts);
    if (problem)
        wj_give_up("cannot use --backend cuda: %s", problem);
    return facts;
}

void wj_card_note_xnack(bool is_on) {
    card.has_xnack = is_on;
}

const char *wj_card_excuse(void) {
    if (card.is_inherited)
        return "CUDA cannot be used after fork";
    if (card.is_retired)
        return "the program is exiting";
    if (card.has_xnack)
        return "with XNACK it may use memory that the card cannot reach";
    if (wj_ecc_is_disabled)
        return "the card's code is for SRAM ECC";
    if (wj_debugging.steps)
        return "a debugger is attached";
    if (wj_run_watches(~0U))
        return "it is checked or profiled";
    return wj_settings()->seed.is_set ? "--schedule-seed chooses its order" : NULL;
}

// The driver's own threads start with the signals of the one that opens it.
bool wj_card_open(void) {
    if (card.is_open || wj_card_excuse())
        return card.is_open;
    sigset_t signals;
    wj_block_signals(WJ_BLOCK_ASYNCHRONOUS, &signals);
    card.facts = wj_card_require();
    wj_card_enter(0);
    wj_cuda_handle pool;
    uint64_t kept = UINT64_C(1) << 30; // Of what is freed, for the next allocations.
    WJ_CUDA(cuDeviceGetDefaultMemPool, &pool, card.facts.device);
    WJ_CUDA(cuMemPoolSetAttribute, pool, RELEASE_THRESHOLD, &kept);
    wj_card_leave();
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    return card.is_open = true;
}

const wj_card_facts *wj_card(void) {
    return card.is_open ? &card.facts : NULL;
}

void wj_card_forget_after_fork(void) {
    card.is_inherited |= card.is_open;
    card.is_open = false;
}

void wj_card_retire(void) {
    card.is_retired = true;
}

// Threads still come and go once the driver has shut down, and find nothing to do on the card.
static void require_unless_retired(int error, const char *call) {
    wj_cuda_require(card.is_retired ? 0 : error, call);
}

void wj_card_enter(unsigned context) {
    if (card.contexts[context])
        require_unless_retired(wj_cuda.cuCtxPushCurrent(card.contexts[context]),
                               "cuCtxPushCurrent");
    else
        WJ_CUDA(cuCtxCreate, &card.contexts[context], KEEPS_LOCAL_MEMORY, card.facts.device);
}

void wj_card_leave(void) {
    wj_cuda_handle left;
    require_unless_retired(wj_cuda.cuCtxPopCurrent(&left), "cuCtxPopCurrent");
}

wj_card_address wj_card_allocate(uint64_t size) {
    wj_card_address address = 0;
    int error = wj_cuda.cuMemAllocAsync(&address, size, WJ_OWN_STREAM);
    if (error == WJ_CUDA_OUT_OF_MEMORY)
        return 0;
    wj_cuda_require(error, "cuMemAllocAsync");
    WJ_CUDA(cuStreamSynchronize, WJ_OWN_STREAM);
    return address;
}

void wj_card_free(wj_card_address address) {
    WJ_CUDA(cuMemFreeAsync, address, WJ_OWN_STREAM);
    WJ_CUDA(cuStreamSynchronize, WJ_OWN_STREAM);
}

void *wj_card_allocate_host(uint64_t size, wj_card_address *address) {
    void *host;
    WJ_CUDA(cuMemHostAlloc, &host, size, WJ_CUDA_PORTABLE_AND_MAPPED);
    WJ_CUDA(cuMemHostGetDevicePointer, address, host, 0);
    return host;
}
