#include "refusals.h"

#define ADDRESS(host) (uint32_t)gpu_address(host), (uint32_t)(gpu_address(host) >> 32)
#define PUT(...) put((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)

static struct {
    uint32_t ring[64];
    _Atomic uint64_t read;
    _Atomic uint64_t write;
} *queue;

static void open_queue(void) {
    queue = rig_allocate(sizeof *queue);
    add_queue((wj_queue_config){WJ_QUEUE_SDMA, gpu_address(queue->ring), sizeof queue->ring,
                                gpu_address(&queue->read),
                                .write_pointer = gpu_address(&queue->write)});
}

static void put(const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        queue->ring[(queue->write / 4 + i) % WJ_COUNT(queue->ring)] = words[i];
    queue->write += 4 * count;
}

static void drain(void) {
    EVENTUALLY(queue->read == queue->write);
}

static uint8_t *patterned(size_t size) {
    uint8_t *bytes = rig_allocate(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(i % 251 + 1);
    return bytes;
}

static void linear_copies_wrap_the_ring_and_cross_regions(void **state) {
    (void)state;
    open_queue();
    uint8_t *from = patterned(5 << 20);
    uint8_t *to = rig_allocate(6 << 20);
    static uint8_t elsewhere[4096];
    wj_address_map_insert(rig.map,
                          (wj_region){gpu_address(to + 4096), 4096, elsewhere, true, false});
    for (uint32_t i = 0; i < 20; i += 2) {
        PUT(1, 499, 0, ADDRESS(from + i * 500), ADDRESS(to + i * 500), 1, 499, 0,
            ADDRESS(from + i * 500 + 500), ADDRESS(to + i * 500 + 500));
        drain();
    }
    PUT(1, (5 << 20) - 10001, 0, ADDRESS(from + 10000), ADDRESS(to + 10000));
    drain();
    assert_memory_equal(to, from, 4096);
    assert_memory_equal(elsewhere, from + 4096, 4096);
    assert_memory_equal(to + 8192, from + 8192, (5 << 20) - 8192);
    assert_int_equal(to[4096] | to[5 << 20], 0);
}

static void a_copy_sees_the_one_before(void **state) {
    (void)state;
    open_queue();
    uint8_t *bytes = patterned(192);
    PUT(1, 63, 0, ADDRESS(bytes), ADDRESS(bytes + 64), 1, 63, 0, ADDRESS(bytes + 64),
        ADDRESS(bytes + 128));
    drain();
    assert_memory_equal(bytes + 128, bytes, 64);
}

static void copy_a_rectangle(unsigned pitch_bit) {
    open_queue();
    uint16_t(*from)[6][10] = (void *)patterned(sizeof(uint16_t[4][6][10]));
    uint16_t(*to)[5][8] = rig_allocate(sizeof(uint16_t[3][5][8]));
    PUT(1 | 4 << 8 | 1U << 29, ADDRESS(from), 3 | 2 << 16, 1 | 9U << pitch_bit, 59, ADDRESS(to),
        1 | 1 << 16, 7U << pitch_bit, 39, 4 | 2 << 16, 1);
    drain();
    uint16_t expected[3][5][8] = {0};
    for (int z = 0; z < 2; z++)
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 5; x++)
                expected[z][y + 1][x + 1] = from[z + 1][y + 2][x + 3];
    assert_memory_equal(to, expected, sizeof expected);
}

static void rectangles_count_in_elements(void **state) {
    (void)state;
    copy_a_rectangle(13);
}

static void gfx12_has_its_own_rectangles(void **state) {
    (void)state;
    rig.gpu->config.target = WJ_GFX1201;
    copy_a_rectangle(16);
}

static void fills_end_with_their_last_element(void **state) {
    (void)state;
    open_queue();
    uint32_t *words = rig_allocate(4096);
    uint8_t *bytes = rig_allocate(64);
    PUT(11 | 2U << 30, ADDRESS(words), 0x11223344, 299 * 4, 11, ADDRESS(bytes + 1), 0x12ab, 2);
    drain();
    for (int i = 0; i < 1024; i++)
        assert_int_equal(words[i], i < 300 ? 0x11223344 : 0);
    assert_memory_equal(bytes, "\0\xab\xab\xab\0", 5);
}

static bool is_said_to_be_blank(void *context, const uint8_t *host, uint64_t size) {
    (void)context;
    return size == 4 && *host == 1;
}

static void only_zeros_are_not_written_to_blank_memory(void **state) {
    (void)state;
    rig.gpu->config.callbacks.is_blank = is_said_to_be_blank;
    open_queue();
    uint32_t *words = rig_allocate(12);
    memcpy(words, (uint32_t[]){1, 1, 2}, 12);
    PUT(11, ADDRESS(words), 0, 3, 11, ADDRESS(words + 1), 7, 3, 11, ADDRESS(words + 2), 0, 3);
    drain();
    assert_memory_equal(words, ((uint32_t[]){1, 0x07070707, 0}), 12);
}

static void a_poll_holds_back_the_completion_sequence(void **state) {
    (void)state;
    rig.gpu->config.target = WJ_GFX1100;
    open_queue();
    _Atomic uint32_t *flag = rig_allocate(4);
    uint64_t *results = rig_allocate(24);
    results[1] = UINT64_C(1) << 32;
    uint64_t before = wj_now() / 40;
    PUT(8, 0, 0x80000000, 0, 0, 0, // Flush the host data path.
        2 << 16, 0xdead, 0xdead,   // A NOP that skips two words.
        17 | 1 << 8, 0, 0, 0, 0,   // Cache control.
        8 | 3U << 28 | 1U << 31, ADDRESS(flag), 5, 0xff, 0xfff0004);
    PUT(13 | 2 << 8, ADDRESS(&results[0]), 10 | 47U << 25, ADDRESS(&results[1]), UINT32_MAX,
        UINT32_MAX, 0, 0, 0, 5, ADDRESS(&results[2]), 77, 6, 1234);
    EVENTUALLY(queue->read == 14 * 4);
    linger();
    assert_int_equal(queue->read, 14 * 4);
    *flag = 0x105;
    drain();
    assert_in_range(results[0], before, wj_now() / 40);
    assert_int_equal(results[1], UINT32_MAX);
    assert_int_equal(results[2], 77);
    assert_int_equal(rig.woken_event, 1234);
}

static void a_copy_past_the_mapping_faults(void **state) {
    (void)state;
    open_queue();
    PUT(1, 127, 0, ADDRESS(patterned(128)), ADDRESS(rig.memory + RIG_BYTES - 64), 6, 9);
    EVENTUALLY(rig.fault_address == RIG_BASE + RIG_BYTES);
    destroy_queues();
    assert_int_equal(rig.woken_event, 0);
}

static void a_broadcast_reaches_both_destinations(void **state) {
    (void)state;
    open_queue();
    const uint8_t *original = patterned(1000);
    uint8_t *from = patterned(1100), *first = rig_allocate(1100), *second = rig_allocate(1100);
    PUT(1 | 1 << 27, 999, 0, ADDRESS(from), ADDRESS(first + 3), ADDRESS(second + 35), 6, 9);
    drain();
    assert_memory_equal(first + 3, original, 1000);
    assert_memory_equal(second + 35, original, 1000);
    assert_int_equal(first[1003] | second[1035], 0);
    assert_int_equal(rig.woken_event, 9);

    PUT(1 | 1 << 27, 999, 0, ADDRESS(from), ADDRESS(from + 64), ADDRESS(second));
    drain();
    assert_memory_equal(second, original, 1000);
}

static void a_broadcast_is_not_joined_to_a_copy(void **state) {
    (void)state;
    open_queue();
    uint8_t *from = patterned(128), *first = rig_allocate(128), *second = rig_allocate(64);
    PUT(1, 63, 0, ADDRESS(from), ADDRESS(first), 1 | 1 << 27, 63, 0, ADDRESS(from + 64),
        ADDRESS(first + 64), ADDRESS(second));
    drain();
    assert_memory_equal(first, from, 128);
    assert_memory_equal(second, from + 64, 64);
}

static void a_swap_exchanges_ranges_across_regions(void **state) {
    (void)state;
    open_queue();
    enum { BYTES = 10001 };
    const uint8_t *original = patterned(BYTES + 1);
    uint8_t *a = patterned(BYTES + 1), *b = memset(rig_allocate(BYTES + 1), 0xfe, BYTES + 1);
    static uint8_t elsewhere[64] = {0xfd};
    wj_address_map_insert(rig.map, (wj_region){gpu_address(b + 128), 64, elsewhere, true, false});
    PUT(1 | 9 << 8, BYTES - 1, 0, ADDRESS(a), ADDRESS(b));
    drain();
    for (int i = 0; i < BYTES; i++) {
        bool moved = i >= 128 && i < 192;
        assert_int_equal(moved ? elsewhere[i - 128] : b[i], original[i]);
        assert_int_equal(a[i], i == 128 ? 0xfd : moved ? 0 : 0xfe);
    }
    assert_int_equal(a[BYTES], original[BYTES]);
    assert_int_equal(b[BYTES], 0xfe);
}

static void a_write_takes_its_data_from_the_ring(void **state) {
    (void)state;
    open_queue();
    uint32_t *words = rig_allocate(16);
    for (uint32_t round = 1; round <= 20; round++) {
        PUT(2, ADDRESS(words), 2, round, 2 * round);
        wj_gpu_expect_work(); // It is not yet whole.
        PUT(3 * round);
        drain();
        assert_memory_equal(words, ((uint32_t[]){round, 2 * round, 3 * round, 0}), 16);
    }
}

static void rectangles_are_deeper_from_gfx10_on(void **state) {
    (void)state;
    rig.gpu->config.target = WJ_GFX1030;
    open_queue();
    uint32_t *from = (void *)patterned(4 * 5000), *to = rig_allocate(4 * 5000);
    PUT(1 | 4 << 8 | 2U << 29, ADDRESS(from), 0, 2048, 0, ADDRESS(to), 0, 0, 0, 0, 2499);
    drain();
    assert_memory_equal(to, from + 2048, 4 * 2500);
    assert_int_equal(to[2500], 0);
}

// Addresses at the start of the rig's memory, which is left for them.
#define A 0, 5
#define B 64, 5

static void fields_that_change_the_meaning_are_refused_by_name(void **state) {
    (void)state;
    static const struct {
        wj_target target;
        const char *message;
        uint32_t words[16];
    } cases[] = {
        {WJ_GFX90A, "COPY_LINEAR: encrypt = 1", {1 | 1 << 16, 3, 0, A, B}},
        {WJ_GFX942, "COPY_LINEAR: tmz = 1", {1 | 1 << 18, 3, 0, A, B}},
        {WJ_GFX1100, "backwards = 1", {1 | 1 << 25, 3, 0, A, B}},
        {WJ_GFX1201, "dcc = 1", {1 | 1 << 19, 3, 0, A, B}},
        {WJ_GFX90A, "dst_sw = 2", {1, 3, 2 << 16, A, B}},
        {WJ_GFX90A, "src_sw = 1", {1, 3, 0, A, 128, 5, 1, 3, 1 << 24, 4, 5, 132, 5}},
        {WJ_GFX908, "count above bit 21 = 1", {1, 1 << 22, 0, A, B}},
        {WJ_GFX1201, "bits 0x40000000 of dword 0 are reserved", {1 | 1 << 30, 3, 0, A, B}},
        {WJ_GFX942, "dst2_sw = 3", {1 | 1 << 27, 3, 3 << 8, A, B, 96, 5}},
        {WJ_GFX942, "equal modulo 32", {1 | 1 << 27, 3, 0, A, B, 100, 5}},
        {WJ_GFX942, "addr_b modulo 64 = 32", {1 | 9 << 8, 3, 0, A, 96, 5}},
        {WJ_GFX942, "overlap", {1 | 9 << 8, 64, 0, A, B}},
        {WJ_GFX90A, "elementsize = 5", {1 | 4 << 8 | 5U << 29, A, 0, 0, 0, B}},
        {WJ_GFX90A, "bits 0x00000800 of dword 4", {1 | 4 << 8, A, 0, 2048, 0, B}},
        {WJ_GFX90A, "WRITE_UNTILED: dst_sw = 1", {2, B, 1 << 24, 7}},
        {WJ_GFX1100, "FENCE: gpa = 1", {5 | 1 << 23, B, 7}},
        {WJ_GFX90A, "func = 7", {8 | 15U << 28, A, 0, 0, 0xfff0000}},
        {WJ_GFX90A, "retry_count", {8 | 11U << 28, A, 1, 1, 5 << 16}},
        {WJ_GFX90A, "no registers to poll", {8 | 3 << 28, 0x1234, 0, 1, 1, 0xfff0000}},
        {WJ_GFX90A, "hdp_flush = 1", {8 | 1 << 26 | 11U << 28, A, 0, 0, 0xfff0000}},
        {WJ_GFX1201, "mode = 2", {8 | 2 << 26 | 11U << 28, A, 0, 0, 0xfff0000}},
        {WJ_GFX90A, "loop = 1", {10 | 1 << 16 | 47U << 25, B, 1}},
        {WJ_GFX90A, "atomic_op = 15", {10 | 15U << 25, B, 1}},
        {WJ_GFX90A, "fillsize = 1", {11 | 1 << 30, B, 7, 3}},
        {WJ_GFX90A, "CONSTANT_FILL: sw = 1", {11 | 1 << 16, B, 7, 3}},
        {WJ_GFX90A, "multiple of 4", {11 | 2U << 30, 66, 5, 7, 3}},
        {WJ_GFX1100, "gli_inv = 1", {17 | 1 << 8, 0, 1 << 16}},
        {WJ_GFX90A, "opcode 17, sub-opcode 1", {17 | 1 << 8}},
    };
    const uint8_t *memory = patterned(256), *original = patterned(256);
    for (size_t i = 0; i < WJ_COUNT(cases); i++) {
        await_refusal(cases[i].target);
        open_queue();
        put(cases[i].words, WJ_COUNT(cases[i].words));
        wj_gpu_expect_work();
        assert_refusal(cases[i].message);
        assert_true(refusal.hung);
        assert_memory_equal(memory, original, 128);
    }
}

// As ROCr, Linux, Mesa and PAL set them.
static void hints_change_nothing(void **state) {
    (void)state;
    for (wj_target target = 0; target < WJ_TARGET_COUNT; target++) {
        rig.gpu->config.target = target;
        open_queue();
        uint8_t *from = patterned(64), *to = rig_allocate(64);
        uint32_t *done = rig_allocate(4);
        uint32_t policy_valid = wj_target_in(target, WJ_GROUP_GFX12) ? 0 : 1 << 19;
        PUT(8 | 1 << 26 | 3 << 28, 0x100, 0x104, 1, 1, 0xfff000a, 1 | policy_valid, 63,
            3 << 20 | 3 << 28, ADDRESS(from), ADDRESS(to), 5 | 3 << 16 | 1 << 20 | 1 << 22,
            ADDRESS(done), 7);
        drain();
        assert_memory_equal(to, from, 64);
        assert_int_equal(*done, 7);
        destroy_queues();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(linear_copies_wrap_the_ring_and_cross_regions),
        RIG_TEST(a_copy_sees_the_one_before),
        RIG_TEST(rectangles_count_in_elements),
        RIG_TEST(gfx12_has_its_own_rectangles),
        RIG_TEST(fills_end_with_their_last_element),
        RIG_TEST(only_zeros_are_not_written_to_blank_memory),
        RIG_TEST(a_poll_holds_back_the_completion_sequence),
        RIG_TEST(a_copy_past_the_mapping_faults),
        RIG_TEST(a_broadcast_reaches_both_destinations),
        RIG_TEST(a_broadcast_is_not_joined_to_a_copy),
        RIG_TEST(a_swap_exchanges_ranges_across_regions),
        RIG_TEST(a_write_takes_its_data_from_the_ring),
        RIG_TEST(rectangles_are_deeper_from_gfx10_on),
        RIG_TEST(fields_that_change_the_meaning_are_refused_by_name),
        RIG_TEST(hints_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
