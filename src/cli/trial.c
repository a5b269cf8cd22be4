// It declares the little that it needs of HSA, so that wavejit builds without ROCm's headers.
#include "cli/trial.h"

#include "gpu/packet.h"
#include "util/log.h"
#include "util/util.h"

#include <dlfcn.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LANES = 64, QUEUE_SLOTS = 64, AGENT_INFO_DEVICE = 17, DEVICE_GPU = 1, STOP = 1 };
#define PATIENCE_TICKS UINT64_C(30000000000)

// For the default GPU. Each lane stores the square of its number.
static const uint32_t code[] = {
    0xc0060000, 0x00000000, // s_load_dwordx2 s[0:1], s[0:1], 0
    0x24020082,             // v_lshlrev_b32 v1, 2, v0
    0x10040100,             // v_mul_u32_u24 v2, v0, v0
    0xbf8cc07f,             // s_waitcnt lgkmcnt(0)
    0xdc708000, 0x00000201, // global_store_dword v1, v2, s[0:1]
    0xbf810000,             // s_endpgm
};

typedef struct {
    uint32_t descriptor[16];
    uint64_t argument;
    uint32_t squares[LANES];
    alignas(256) uint32_t code[WJ_COUNT(code)];
} kernel_page;

typedef struct {
    uint32_t type, features;
    wj_packet *ring;
    uint64_t doorbell;
} hsa_queue;

static void *runtime;

// All of these take integers and pointers.
static uint64_t call(const char *name, const uint64_t arguments[8]) {
    uint64_t (*function)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                         uint64_t) = dlsym(runtime, name);
    if (!function) {
        wj_log("ROCr has no %s", name);
        exit(EXIT_FAILURE);
    }
    const uint64_t *a = arguments;
    return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
}

static uint32_t require(const char *name, const uint64_t arguments[8]) {
    uint32_t status = (uint32_t)call(name, arguments);
    if (status > STOP) {
        wj_log("%s failed with status 0x%x", name, status);
        exit(EXIT_FAILURE);
    }
    return status;
}

#define CALL(name, ...) call(#name, (const uint64_t[8]){__VA_ARGS__})
#define REQUIRE(name, ...) require(#name, (const uint64_t[8]){__VA_ARGS__})
#define AT(pointer) ((uintptr_t)(pointer))

static int stop_at_gpu(uint64_t agent, uint64_t *gpu) {
    uint32_t device = 0;
    REQUIRE(hsa_agent_get_info, agent, AGENT_INFO_DEVICE, AT(&device));
    *gpu = agent;
    return device == DEVICE_GPU ? STOP : 0;
}

static void fill(kernel_page *page, uint64_t address) {
    enum { ARGUMENT_BYTES = 2, ENTRY = 4, SYSTEM = 13, USER = 14 }; // Dwords of the descriptor.
    page->descriptor[ARGUMENT_BYTES] = sizeof page->argument;
    page->descriptor[ENTRY] = offsetof(kernel_page, code);
    page->descriptor[SYSTEM] = 2 << 1; // Two user registers,
    page->descriptor[USER] = 1 << 3;   // which point to the arguments.
    page->argument = address + offsetof(kernel_page, squares);
    memcpy(page->code, code, sizeof code);
}

static bool launch(uint64_t gpu, uint64_t page) {
    hsa_queue *queue = NULL;
    uint64_t done = 0;
    REQUIRE(hsa_queue_create, gpu, QUEUE_SLOTS, 0, 0, 0, 0, 0, AT(&queue));
    REQUIRE(hsa_signal_create, 1, 0, 0, AT(&done));
    wj_packet packet = {.dispatch = {.header = WJ_PACKET_DISPATCH | 1 << 16,
                                     .workgroup = {LANES, 1, 1},
                                     .grid = {LANES, 1, 1},
                                     .descriptor = page,
                                     .arguments = page + offsetof(kernel_page, argument)}};
    packet.completion_signal = done;
    queue->ring[0] = packet;
    CALL(hsa_queue_add_write_index_screlease, AT(queue), 1);
    CALL(hsa_signal_store_screlease, queue->doorbell, 0);
    return CALL(hsa_signal_wait_scacquire, done, WJ_SIGNAL_EQ, 0, PATIENCE_TICKS, 0) == 0;
}

int wj_trial_command(char **arguments) {
    (void)arguments;
    static alignas(4096) kernel_page page;
    uint64_t gpu = 0, address = 0;
    runtime = dlopen("libhsa-runtime64.so.1", RTLD_NOW);
    if (!runtime) {
        wj_log("%s", dlerror());
        return EXIT_FAILURE;
    }
    REQUIRE(hsa_init, 0);
    if (REQUIRE(hsa_iterate_agents, AT(stop_at_gpu), AT(&gpu)) != STOP) {
        wj_log("ROCr finds no GPU");
        return EXIT_FAILURE;
    }
    REQUIRE(hsa_amd_memory_lock, AT(&page), sizeof page, 0, 0, AT(&address));
    fill(&page, address);
    bool right = launch(gpu, address);
    for (uint32_t lane = 0; lane < LANES; lane++)
        right &= page.squares[lane] == lane * lane;
    if (!right)
        wj_log("the kernel gave a wrong result, or none");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
