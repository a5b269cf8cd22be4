// Runs a kernel whose descriptor and code are arbitrary, on the engine that WAVEJIT_ENGINE names.
#include "backend/cpu/engine/engine.h"
#include "fuzz.h"

// Registers start as zeros, so the memory that a kernel may write is at 0.
enum { DATA_BYTES = 16384, CODE = DATA_BYTES, CODE_BYTES = 4096, ENTRY = 256, SLICES = 3 };
enum { ENTRY_OFFSET_AT = 16, DESCRIPTOR_BYTES = 64, RESOURCES_AT = 44 };

static uint8_t *data_memory, *code_memory;
static wj_engine *engines[WJ_TARGET_COUNT];
static wj_runner *runner;

static void ignore_interrupt(void *context, uint32_t payload) {
    (void)context, (void)payload;
}

static void start(void) {
    wj_address_map *map = wj_address_map_create();
    data_memory = fenced_memory(DATA_BYTES);
    code_memory = fenced_memory(CODE_BYTES);
    wj_address_map_insert(map, (wj_region){0, DATA_BYTES, data_memory, true, false});
    wj_address_map_insert(map, (wj_region){CODE, CODE_BYTES, code_memory, false, false});
    for (wj_target target = 0; target < WJ_TARGET_COUNT; target++)
        engines[target] =
            wj_engine_create(&(wj_backend_config){.target = target,
                                                  .memory = map,
                                                  .lds_aperture = UINT64_C(1) << 48,
                                                  .scratch_aperture = UINT64_C(2) << 48,
                                                  .compute_units = 2,
                                                  .lds_bytes = 65536,
                                                  .shader_clock_hz = 1000000,
                                                  .wall_clock_hz = 1000000,
                                                  .interrupt = ignore_interrupt});
    runner = wj_runner_create();
}

// Few arbitrary descriptors are valid, so this clears the fields that are refused.
static void make_valid(uint8_t *descriptor) {
    struct {
        uint32_t resources3, resources1, resources2;
        uint16_t properties, preload;
    } d;
    memcpy(&d, descriptor + RESOURCES_AT, sizeof d);
    d.resources3 = 0;
    d.resources1 &= ~(1U << 22);
    d.resources2 = (d.resources2 & 0xf81) | 16 << 1;
    d.preload &= 0xff81;
    memcpy(descriptor + RESOURCES_AT, &d, sizeof d);
    memcpy(descriptor + ENTRY_OFFSET_AT, &(uint64_t){ENTRY}, sizeof(uint64_t));
}

static void load(input *from, bool keeps_descriptor) {
    REQUIRE(mprotect(code_memory, CODE_BYTES, PROT_READ | PROT_WRITE) == 0);
    take(from, code_memory, DESCRIPTOR_BYTES);
    if (!keeps_descriptor)
        make_valid(code_memory);
    size_t size = WJ_MIN(from->size, CODE_BYTES - ENTRY);
    memset(code_memory + ENTRY, 0xff, CODE_BYTES - ENTRY); // It is no instruction.
    take(from, code_memory + ENTRY, size);
    REQUIRE(mprotect(code_memory, CODE_BYTES, PROT_READ) == 0);
    for (unsigned at = 0; at < DATA_BYTES; at += CODE_BYTES)
        memcpy(data_memory + at, code_memory, CODE_BYTES);
}

static void run(wj_kernel *kernel, uint64_t next_workgroups) {
    wj_workgroup *workgroup = wj_workgroup_start(runner, kernel, 0);
    REQUIRE(workgroup);
    for (unsigned slice = 0; slice < SLICES; slice++) {
        wj_fault fault;
        wj_run_status status = wj_workgroup_run(runner, workgroup, &next_workgroups, &fault);
        if (status == WJ_RUN_DONE || status == WJ_RUN_FAULT)
            break;
    }
    wj_workgroup_release(runner, workgroup);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!runner)
        start();
    input from = {data, size};
    wj_engine *engine = engines[take_byte(&from) % WJ_TARGET_COUNT];
    unsigned items = take_byte(&from) + 1, shape = take_byte(&from), groups = shape % 4 + 1;
    wj_launch launch = {.descriptor = CODE,
                        .grid = {items * groups, 1, 1},
                        .workgroup = {items, 1, 1},
                        .lds_bytes = (shape >> 2 & 7) * 260,
                        .private_bytes = (shape >> 5 & 3) * 20};
    load(&from, shape >> 7);
    wj_engine_invalidate_code(engine);
    const char *problem = NULL;
    wj_kernel *kernel = wj_kernel_prepare(engine, &launch, &problem);
    REQUIRE(kernel || *problem);
    if (kernel) {
        run(kernel, groups - 1);
        wj_kernel_release(kernel);
    }
    return 0;
}
