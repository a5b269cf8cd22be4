#include "refusals.h"

#define HEADER(opcode, body) (0xc0000000U | ((body) - 1) << 16 | (opcode) << 8)
#define AT(pointer) (uint32_t)gpu_address(pointer), (uint32_t)(gpu_address(pointer) >> 32)
#define RELEASE(pointer, value) HEADER(0x49, 7), 0x514, 1U << 29, AT(pointer), value, 0, 0
#define WAIT_FOR(pointer, value) HEADER(0x3c, 6), 0x15, AT(pointer), value, UINT32_MAX, 4
#define JUMP(buffer, count) HEADER(0x3f, 3), AT(buffer), (count) | 1U << 23
#define WORDS(...) (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4

enum { RING_WORDS = 64 };

typedef struct {
    uint32_t ring[RING_WORDS];
    _Atomic uint64_t read, write;
    _Atomic uint32_t gate, marks[2];
} pm4_queue;

static pm4_queue *new_pm4_queue(void) {
    pm4_queue *queue = rig_allocate(sizeof *queue);
    add_queue((wj_queue_config){WJ_QUEUE_PM4, gpu_address(queue->ring), sizeof queue->ring,
                                gpu_address(&queue->read),
                                .write_pointer = gpu_address(&queue->write)});
    return queue;
}

static void send_words(pm4_queue *queue, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        queue->ring[(queue->write + i) % RING_WORDS] = words[i];
    queue->write += count;
    wj_gpu_expect_work();
}

static uint32_t *buffer_of(const uint32_t *words, size_t count) {
    return memcpy(rig_allocate(4 * count), words, 4 * count);
}

static void packets_wrap_round_the_ring(void **state) {
    (void)state;
    pm4_queue *queue = new_pm4_queue();
    for (uint32_t round = 1; round <= 20; round++) {
        send_words(queue, WORDS(HEADER(0x37, 5), 5 << 8, AT(queue->marks), round, 2 * round));
        EVENTUALLY(queue->read == queue->write);
        assert_int_equal(queue->marks[0], round);
        assert_int_equal(queue->marks[1], 2 * round);
    }
}

static void a_wait_in_a_buffer_holds_up_what_follows(void **state) {
    (void)state;
    pm4_queue *queue = new_pm4_queue();
    uint32_t *buffer = buffer_of(WORDS(WAIT_FOR(&queue->gate, 3), RELEASE(&queue->marks[0], 1)));
    send_words(queue, WORDS(JUMP(buffer, 15), RELEASE(&queue->marks[1], 2)));
    queue->gate = 2;
    linger();
    assert_int_equal(queue->marks[0] + queue->marks[1] + queue->read, 0);
    queue->gate = 4;
    EVENTUALLY(queue->marks[1] == 2);
    assert_int_equal(queue->marks[0], 1);
}

static void a_buffer_that_chains_to_itself_can_be_ended(void **state) {
    (void)state;
    pm4_queue *queue = new_pm4_queue();
    uint32_t *buffer = rig_allocate(64);
    uint32_t words[] = {RELEASE(&queue->marks[0], 1), JUMP(buffer, 12 | 1U << 20)};
    memcpy(buffer, words, sizeof words);
    send_words(queue, WORDS(JUMP(buffer, 12)));
    EVENTUALLY(queue->marks[0] == 1);
    queue->marks[0] = 0;
    EVENTUALLY(queue->marks[0] == 1);
    destroy_queues();
    queue->marks[0] = 0;
    linger();
    assert_int_equal(queue->marks[0], 0);
}

static void only_the_first_chiplet_runs(void **state) {
    (void)state;
    pm4_queue *queue = new_pm4_queue();
    send_words(queue, WORDS(HEADER(0x23, 1), 2 << 24 | 8, RELEASE(&queue->marks[0], 1),
                            HEADER(0x23, 1), 1 << 24 | 8, RELEASE(&queue->marks[1], 1)));
    EVENTUALLY(queue->marks[1] == 1);
    assert_int_equal(queue->marks[0], 0);
}

static atomic_uint workgroups_run;

static wj_run_status count(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)workgroup, (void)slice, (void)fault;
    workgroups_run++;
    return WJ_RUN_DONE;
}

static void registers_describe_a_launch(void **state) {
    (void)state;
    pm4_queue *queue = new_pm4_queue();
    uint64_t entry = wj_round_up(gpu_address(rig_allocate(512)), 256);
    *(script **)host_address(entry) = count;
    send_words(queue, WORDS(HEADER(0x76, 3), 0x20c, (uint32_t)(entry >> 8), (uint32_t)(entry >> 40),
                            HEADER(0x76, 3), 0x212, 0, 3 << 15, HEADER(0x76, 4), 0x207, 32, 2, 1,
                            HEADER(0x15, 4), 5, 3, 2, 5, RELEASE(&queue->marks[0], 1)));
    EVENTUALLY(queue->marks[0] == 1);
    assert_int_equal(workgroups_run, 30);
    assert_memory_equal(rig.last_launch.grid, ((uint32_t[]){160, 6, 2}), 12);
    assert_int_equal(rig.last_launch.lds_bytes, 3 * 512);
}

static void a_write_to_unmapped_memory_faults(void **state) {
    (void)state;
    send_words(new_pm4_queue(), WORDS(HEADER(0x37, 4), 5 << 8, 0x1230, 0, 1));
    EVENTUALLY(rig.fault_address == 0x1230);
}

static void gfx12_keeps_a_placement_beside_the_workgroup_size(void **state) {
    (void)state;
    rig.gpu->config.target = WJ_GFX1201;
    pm4_queue *queue = new_pm4_queue();
    uint64_t entry = wj_round_up(gpu_address(rig_allocate(512)), 256);
    *(script **)host_address(entry) = count;
    send_words(queue, WORDS(HEADER(0x76, 3), 0x20c, (uint32_t)(entry >> 8), (uint32_t)(entry >> 40),
                            HEADER(0x76, 4), 0x207, 32 | 2 << 13, 2 | 1 << 13, 1,
                            HEADER(0x15, 4) | 2, 1, 1, 1, 0x8045, RELEASE(&queue->marks[0], 1)));
    EVENTUALLY(queue->marks[0] == 1);
    assert_memory_equal(rig.last_launch.workgroup, ((uint32_t[]){32, 2, 1}), 12);
}

static void the_third_resource_register_is_where_each_generation_has_it(void **state) {
    (void)state;
    static const uint32_t offsets[WJ_TARGET_COUNT] = {
        [WJ_GFX90A] = 0x22d, [WJ_GFX942] = 0x22d, [WJ_GFX1030] = 0x228, [WJ_GFX1201] = 0x228};
    uint64_t entry = wj_round_up(gpu_address(rig_allocate(512)), 256);
    *(script **)host_address(entry) = count;
    for (wj_target target = 0; target < WJ_TARGET_COUNT; target++) {
        if (!offsets[target])
            continue;
        rig.gpu->config.target = target;
        pm4_queue *queue = new_pm4_queue();
        send_words(queue,
                   WORDS(HEADER(0x76, 3), 0x20c, (uint32_t)(entry >> 8), (uint32_t)(entry >> 40),
                         HEADER(0x76, 4), 0x207, 64, 1, 1, HEADER(0x76, 2), offsets[target],
                         16 + target, HEADER(0x15, 4), 1, 1, 1, 5, RELEASE(&queue->marks[0], 1)));
        EVENTUALLY(queue->marks[0] == 1);
        assert_int_equal(rig.last_registers.resources3, 16 + target);
        destroy_queues();
    }
}

// An address at the start of the rig's memory, which is left for it.
#define A 0, 5

static void fields_that_change_the_meaning_are_refused_by_name(void **state) {
    (void)state;
    static const struct {
        wj_target target;
        const char *message;
        uint32_t words[8];
    } cases[] = {
        {WJ_GFX90A, "WRITE_DATA: predicate = 1", {HEADER(0x37, 4) | 1, 5 << 8, A, 1}},
        {WJ_GFX90A, "WRITE_DATA: dst_sel = 0", {HEADER(0x37, 4), 0, A, 1}},
        {WJ_GFX90A, "bits 0x00000001 of dword 1", {HEADER(0x37, 4), 5 << 8 | 1, A, 1}},
        {WJ_GFX90A, "SET_SH_REG: index = 1", {HEADER(0x76, 2), 0x240 | 1 << 28, 1}},
        {WJ_GFX90A, "not for compute", {HEADER(0x76, 2), 0x8, 1}},
        {WJ_GFX90A, "not for compute", {HEADER(0x76, 3), 0x2ff, 1, 1}},
        {WJ_GFX90A, "COMPUTE_DISPATCH_INITIATOR", {HEADER(0x76, 2), 0x200, 1}},
        {WJ_GFX90A, "COMPUTE_SHADER_EN = 0", {HEADER(0x15, 4), 1, 1, 1, 4}},
        {WJ_GFX90A, "ORDERED_APPEND_ENBL = 1", {HEADER(0x15, 4), 1, 1, 1, 13}},
        {WJ_GFX90A, "bits 0x00008000 of dword 4", {HEADER(0x15, 4), 1, 1, 1, 0x8005}},
        {WJ_GFX1100, "DISPATCH_INDIRECT: RESTORE = 1", {HEADER(0x16, 3), A, 0x4005}},
        {WJ_GFX1201, "INTERLEAVE_2D_EN = 1", {HEADER(0x15, 4), 1, 1, 1, 0x40005}},
        {WJ_GFX90A, "not its length", {HEADER(0x15, 5), 1, 1, 1, 5}},
        {WJ_GFX90A, "function = 7", {HEADER(0x3c, 6), 0x17, A}},
        {WJ_GFX90A, "mem_space = 2", {HEADER(0x3c, 6), 0x23, A}},
        {WJ_GFX90A, "no registers to poll", {HEADER(0x3c, 6), 0x03, 0x1234}},
        {WJ_GFX90A, "operation = 1", {HEADER(0x3c, 6), 0x53, A}},
        {WJ_GFX90A, "valid = 0", {HEADER(0x3f, 3), A, 4}},
        {WJ_GFX90A, "vmid = 3", {HEADER(0x3f, 3), A, 4 | 1 << 23 | 3 << 24}},
        {WJ_GFX90A, "EVENT_WRITE: event_index = 2", {HEADER(0x46, 3), 0x21e, A}},
        {WJ_GFX90A, "RELEASE_MEM: event_index = 0", {HEADER(0x49, 7), 0, 1 << 29, A, 1}},
        {WJ_GFX90A, "dst_sel = 2", {HEADER(0x49, 7), 0x514, 1 << 29 | 2 << 16, A, 1}},
        {WJ_GFX90A, "int_sel = 5", {HEADER(0x49, 7), 0x514, 1 << 29 | 5 << 24, A, 1}},
        {WJ_GFX90A, "needs data_sel = 0", {HEADER(0x49, 7), 0x514, 1 << 29 | 1 << 24, A, 1}},
        {WJ_GFX90A, "data_sel = 5", {HEADER(0x49, 7), 0x62f, 5U << 29, A, 1}},
        {WJ_GFX1100, "pws_enable = 1", {HEADER(0x49, 7), 0x80000514, 1 << 29, A, 1}},
        {WJ_GFX1100, "ACQUIRE_MEM: the header's count", {HEADER(0x58, 6), 1 << 29}},
        {WJ_GFX90A, "unsupported PM4 command 0x50", {HEADER(0x50, 6)}},
    };
    const uint64_t *memory = rig_allocate(64);
    for (size_t i = 0; i < WJ_COUNT(cases); i++) {
        await_refusal(cases[i].target);
        send_words(new_pm4_queue(), cases[i].words, WJ_COUNT(cases[i].words));
        assert_refusal(cases[i].message);
        assert_true(refusal.hung);
        assert_int_equal(*memory, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(packets_wrap_round_the_ring),
        RIG_TEST(a_wait_in_a_buffer_holds_up_what_follows),
        RIG_TEST(a_buffer_that_chains_to_itself_can_be_ended),
        RIG_TEST(only_the_first_chiplet_runs),
        RIG_TEST(registers_describe_a_launch),
        RIG_TEST(a_write_to_unmapped_memory_faults),
        RIG_TEST(gfx12_keeps_a_placement_beside_the_workgroup_size),
        RIG_TEST(the_third_resource_register_is_where_each_generation_has_it),
        RIG_TEST(fields_that_change_the_meaning_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
