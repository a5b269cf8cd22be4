// A GPU with one block of memory and a scripted engine, which stands in for the real one at link
// time. A "kernel" is a C function that is called for each slice of each workgroup.
#pragma once

#include "backend/cpu/cpu.h"
#include "backend/cpu/engine/engine.h"
#include "gpu/gpu.h"
#include "gpu/packet.h"
#include "util/futex.h"
#include "util/util.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

// Waits for the pool. The limit only keeps a failure from hanging.
#define EVENTUALLY(condition)                                                                      \
    do {                                                                                           \
        uint64_t give_up = wj_now() + 60 * WJ_SECOND;                                              \
        while (!(condition) && wj_now() < give_up)                                                 \
            usleep(100);                                                                           \
        assert_true(condition);                                                                    \
    } while (0)

#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_up, rig_down)

// GPU addresses differ from the host's, so a missing translation shows.
#define RIG_BASE UINT64_C(0x500000000)
#define RIG_BYTES (UINT64_C(32) << 20)
#define RIG_UNITS 8
#define RIG_WAVES_PER_UNIT 16
#define RIG_LDS_BYTES 65536
#define RIG_SLOTS 8

typedef wj_run_status script(uint64_t workgroup, uint64_t slice, wj_fault *fault);

typedef struct {
    int64_t kind;
    _Atomic int64_t value;
    uint64_t mailbox;
    uint64_t event_id;
    uint64_t start;
    uint64_t end;
} rig_signal;

// Laid out as ROCr's amd_queue_t, with the ring behind it.
typedef struct {
    uint64_t before_write[7];
    _Atomic uint64_t write;
    uint64_t before_read[8];
    _Atomic uint64_t read;
    uint32_t scratch[11];
    uint32_t properties;
    uint64_t reserved;
    uint64_t inactive_signal;
    uint64_t padding[7];
    wj_packet ring[RIG_SLOTS];
} rig_queue;

static struct rig {
    uint8_t *memory;
    uint64_t used;
    wj_address_map *map;
    wj_gpu *gpu;
    wj_queue *queues[4];
    unsigned queue_count;
    atomic_uint woken_event;
    _Atomic uint64_t fault_address;
    atomic_bool fault_read_only;
    atomic_uint invalidations;
    atomic_uint kernels;
    atomic_uint resident;
    atomic_uint most_resident;
    atomic_uint dispatch_events;
    wj_dispatch_event last_event;
    wj_launch last_launch;
    wj_launch_registers last_registers;
    wj_kernel_needs needs; // Of every kernel.
} rig;

static inline uint64_t gpu_address(const volatile void *host) {
    return RIG_BASE + (uint64_t)((const volatile uint8_t *)host - rig.memory);
}

static inline void *host_address(uint64_t address) {
    return rig.memory + (address - RIG_BASE);
}

static inline void *rig_allocate(uint64_t bytes) {
    void *block = rig.memory + rig.used;
    rig.used += wj_round_up(bytes, 64);
    assert_true(rig.used <= RIG_BYTES);
    return block;
}

struct wj_kernel {
    script *run;
    wj_kernel_info info;
};

struct wj_workgroup {
    wj_kernel *kernel;
    uint64_t index;
    uint64_t slices;
};

wj_engine *wj_engine_create(const wj_backend_config *config) {
    (void)config;
    return NULL;
}

void wj_engine_destroy(wj_engine *engine) {
    (void)engine;
}

void wj_engine_invalidate_code(wj_engine *engine) {
    (void)engine;
    rig.invalidations++;
}

wj_runner *wj_runner_create(void) {
    return NULL;
}

const char *wj_kernel_measure(const wj_engine *engine, const wj_launch *launch,
                              wj_kernel_needs *needs) {
    (void)engine, (void)launch;
    *needs = rig.needs;
    return NULL;
}

wj_kernel *wj_kernel_prepare(wj_engine *engine, const wj_launch *launch, const char **problem) {
    (void)engine;
    if (!launch->descriptor) {
        *problem = "it has no descriptor";
        return NULL;
    }
    wj_kernel *kernel = wj_allocate(1, sizeof *kernel);
    kernel->run = *(script **)host_address(launch->descriptor);
    kernel->info = (wj_kernel_info){
        .vgprs = 24, .lds_bytes = launch->lds_bytes, .waves = (launch->workgroup[0] + 63) / 64};
    for (int i = 0; i < 3; i++)
        kernel->info.workgroups[i] =
            (launch->grid[i] + launch->workgroup[i] - 1) / launch->workgroup[i];
    kernel->info.code = (wj_kernel_code){.memory = rig.map, .descriptor = launch->descriptor};
    rig.last_launch = *launch;
    if (launch->registers)
        rig.last_registers = *launch->registers;
    rig.kernels++;
    return kernel;
}

const wj_kernel_info *wj_kernel_describe(const wj_kernel *kernel) {
    return &kernel->info;
}

unsigned wj_workgroup_survey(const wj_workgroup *workgroup, wj_standing waves[WJ_MAX_WAVES]) {
    (void)workgroup, (void)waves;
    return 0;
}

bool wj_workgroup_explain(const wj_runner *runner, const wj_workgroup *workgroup, uintptr_t host,
                          bool write, wj_fault *fault) {
    (void)runner, (void)workgroup, (void)host, (void)write, (void)fault;
    return false;
}

// No debugger comes to these tests.
void wj_kernel_follow_debugger(wj_kernel *kernel) {
    (void)kernel;
}

uint64_t wj_kernel_take_exceptions(wj_kernel *kernel) {
    (void)kernel;
    return 0;
}

void wj_workgroup_visit(wj_workgroup *workgroup, wj_waves_visitor *visitor, void *context) {
    (void)workgroup, (void)visitor, (void)context;
}

bool wj_workgroup_has_halted_waves(const wj_workgroup *workgroup) {
    (void)workgroup;
    return false;
}

void wj_kernel_release(wj_kernel *kernel) {
    free(kernel);
    rig.kernels--;
}

wj_workgroup *wj_workgroup_start(wj_runner *runner, wj_kernel *kernel, uint64_t index) {
    (void)runner;
    unsigned resident = ++rig.resident;
    unsigned most = rig.most_resident;
    while (most < resident && !atomic_compare_exchange_weak(&rig.most_resident, &most, resident)) {
    }
    wj_workgroup *workgroup = wj_allocate(1, sizeof *workgroup);
    *workgroup = (wj_workgroup){.kernel = kernel, .index = index};
    return workgroup;
}

wj_run_status wj_workgroup_run(wj_runner *runner, wj_workgroup *workgroup,
                               uint64_t *next_workgroups, wj_fault *fault) {
    enum { MOST_FOLLOWERS = 3 };
    (void)runner;
    for (unsigned followed = 0;; followed++, --*next_workgroups) {
        wj_run_status status = workgroup->kernel->run(workgroup->index, workgroup->slices++, fault);
        if (status != WJ_RUN_DONE || !*next_workgroups || followed == MOST_FOLLOWERS)
            return status;
        *workgroup = (wj_workgroup){.kernel = workgroup->kernel, .index = workgroup->index + 1};
    }
}

void wj_workgroup_release(wj_runner *runner, wj_workgroup *workgroup) {
    (void)runner;
    free(workgroup);
    rig.resident--;
}

static void on_event(void *context, uint32_t event_id) {
    (void)context;
    rig.woken_event = event_id;
}

static void on_memory_fault(void *context, uint64_t address, bool read_only) {
    (void)context;
    rig.fault_read_only = read_only;
    rig.fault_address = address;
}

static void on_dispatch(void *context, const wj_dispatch_event *event) {
    (void)context;
    rig.last_event = *event;
    rig.dispatch_events++;
}

// A test's initial state may point to a back end, which then comes before the CPU.
static int rig_up(void **state) {
    wj_backend_factory *const *first = *state;
    rig =
        (struct rig){.map = wj_address_map_create(),
                     .needs = {.lanes = 64, .lds_granule = 512, .waves_per_simd = 10, .units = 1}};
    rig.memory = mmap(NULL, RIG_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    wj_address_map_insert(rig.map, (wj_region){RIG_BASE, RIG_BYTES, rig.memory, true, false});
    rig.gpu = wj_gpu_create(&(wj_gpu_config){
        .memory = rig.map,
        .compute_units = RIG_UNITS,
        .simds_per_unit = 4,
        .waves_per_simd = RIG_WAVES_PER_UNIT / 4,
        .scratch_slots_per_unit = RIG_WAVES_PER_UNIT,
        .lds_bytes = RIG_LDS_BYTES,
        .wall_clock_hz = 25000000,
        .callbacks = {.wake_event = on_event,
                      .memory_fault = on_memory_fault,
                      .dispatch = on_dispatch},
        .backends = {first ? *first : wj_cpu_backend_create, first ? wj_cpu_backend_create : NULL},
    });
    return 0;
}

static inline void destroy_queues(void) {
    while (rig.queue_count)
        wj_queue_destroy(rig.queues[--rig.queue_count]);
}

// Fails a test that left a kernel or a workgroup behind.
static int rig_down(void **state) {
    (void)state;
    destroy_queues();
    wj_gpu_destroy(rig.gpu);
    wj_address_map_destroy(rig.map);
    munmap(rig.memory, RIG_BYTES);
    return rig.kernels || rig.resident;
}

static inline void add_queue(wj_queue_config config) {
    wj_queue *queue = wj_queue_create(rig.gpu, &config);
    assert_non_null(queue);
    rig.queues[rig.queue_count++] = queue;
}

static inline rig_signal *new_signal(int64_t value) {
    rig_signal *signal = rig_allocate(sizeof *signal);
    signal->value = value;
    return signal;
}

static inline rig_queue *new_aql_queue(void) {
    rig_queue *queue = rig_allocate(sizeof *queue);
    queue->inactive_signal = gpu_address(new_signal(0));
    for (int i = 0; i < RIG_SLOTS; i++)
        queue->ring[i].type = WJ_PACKET_INVALID;
    add_queue((wj_queue_config){WJ_QUEUE_AQL, gpu_address(queue->ring), sizeof queue->ring,
                                gpu_address(&queue->read),
                                .write_pointer = gpu_address(&queue->write)});
    return queue;
}

static inline int64_t queue_error(const rig_queue *queue) {
    return ((rig_signal *)host_address(queue->inactive_signal))->value;
}

// Submits as a runtime does. Returns the completion signal, which starts at 1.
static inline rig_signal *submit(rig_queue *queue, wj_packet packet) {
    if (!packet.completion_signal)
        packet.completion_signal = gpu_address(new_signal(1));
    uint64_t index = queue->write++;
    EVENTUALLY(index - queue->read < RIG_SLOTS);
    wj_packet *slot = &queue->ring[index % RIG_SLOTS];
    memcpy((uint8_t *)slot + 4, (uint8_t *)&packet + 4, sizeof packet - 4);
    __atomic_store_n(&slot->first_word, packet.first_word, __ATOMIC_RELEASE);
    return host_address(packet.completion_signal);
}

// One wave to a workgroup, with the barrier bit.
static inline wj_packet launch_of(script *run, uint32_t workgroups) {
    script **descriptor = rig_allocate(sizeof *descriptor);
    *descriptor = run;
    return (wj_packet){.dispatch = {.header = 0x00010102,
                                    .workgroup = {64, 1, 1},
                                    .grid = {64 * workgroups, 1, 1},
                                    .descriptor = gpu_address(descriptor)}};
}

// Gives the pool time to do something that it must not.
static inline void linger(void) {
    wj_gpu_expect_work();
    usleep(20000);
}
