// Gives a queue arbitrary packets. FUZZ_QUEUE is its kind, as a number.
#include "backend/cpu/cpu.h"
#include "fuzz.h"
#include "gpu/gpu.h"
#include "gpu/queue.h"

// The input is the start of GPU memory, so small numbers are addresses of things that it holds.
enum { RING_BYTES = 1024, MEMORY_BYTES = 8192, HEADER = 0x100000, HEADER_BYTES = 4096 };
enum { READ_AT = offsetof(wj_queue_header, read_index), WRITE_AT = 56, LOOKS = 20 };

static uint8_t *memory, *header;
static wj_gpu *gpus[WJ_TARGET_COUNT];

static void ignore(void *context) {
    (void)context;
}

static void ignore_event(void *context, uint32_t event_id) {
    (void)context, (void)event_id;
}

static void ignore_fault(void *context, uint64_t address, bool read_only) {
    (void)context, (void)address, (void)read_only;
}

static void start(void) {
    wj_address_map *map = wj_address_map_create();
    memory = fenced_memory(MEMORY_BYTES);
    header = fenced_memory(HEADER_BYTES);
    wj_address_map_insert(map, (wj_region){0, MEMORY_BYTES, memory, true, false});
    wj_address_map_insert(map, (wj_region){HEADER, HEADER_BYTES, header, true, false});
    wj_gpu_set_threads(1);
    for (wj_target target = 0; target < WJ_TARGET_COUNT; target++)
        gpus[target] = wj_gpu_create(&(wj_gpu_config){.target = target,
                                                      .memory = map,
                                                      .lds_aperture = UINT64_C(1) << 48,
                                                      .scratch_aperture = UINT64_C(2) << 48,
                                                      .compute_units = 1,
                                                      .simds_per_unit = 4,
                                                      .waves_per_simd = 8,
                                                      .lds_bytes = 65536,
                                                      .shader_clock_hz = 1000000,
                                                      .wall_clock_hz = 1000000,
                                                      .callbacks = {.wake_event = ignore_event,
                                                                    .scan_mailboxes = ignore,
                                                                    .memory_fault = ignore_fault,
                                                                    .hang = ignore},
                                                      .backends = {wj_cpu_backend_create}});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const unsigned unit_bytes[] = {
        [WJ_QUEUE_AQL] = 64, [WJ_QUEUE_SDMA] = 1, [WJ_QUEUE_PM4] = 4};
    if (!memory)
        start();
    const char *named = getenv("FUZZ_QUEUE");
    wj_queue_kind kind = named ? (unsigned)*named % '0' % WJ_COUNT(unit_bytes) : WJ_QUEUE_AQL;
    input from = {data, size};
    wj_gpu *gpu = gpus[take_byte(&from) % WJ_TARGET_COUNT];
    uint64_t end = (uint64_t)take_byte(&from) * 8 / unit_bytes[kind];
    take(&from, memory, MEMORY_BYTES);
    memset(header, 0, HEADER_BYTES);
    memcpy(header + WRITE_AT, &end, sizeof end);
    wj_queue *queue = wj_queue_create(gpu, &(wj_queue_config){kind, 0, RING_BYTES, HEADER + READ_AT,
                                                              .write_pointer = HEADER + WRITE_AT});
    REQUIRE(queue);
    // A packet may wait for ever.
    for (unsigned look = 0; look < LOOKS && !queue->stopped && *queue->read_pointer < end; look++) {
        wj_gpu_expect_work();
        usleep(20);
    }
    wj_queue_destroy(queue);
    return 0;
}
