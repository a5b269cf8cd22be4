#include "gpu/device.h"
#include "rig.h"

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
                                gpu_address(&queue->read), gpu_address(&queue->write)});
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
    wj_address_map_insert(rig.map, (wj_region){gpu_address(to + 4096), 4096, elsewhere, true});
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

static void a_poll_holds_back_the_completion_sequence(void **state) {
    (void)state;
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

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(linear_copies_wrap_the_ring_and_cross_regions),
        RIG_TEST(a_copy_sees_the_one_before),
        RIG_TEST(rectangles_count_in_elements),
        RIG_TEST(gfx12_has_its_own_rectangles),
        RIG_TEST(fills_end_with_their_last_element),
        RIG_TEST(a_poll_holds_back_the_completion_sequence),
        RIG_TEST(a_copy_past_the_mapping_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
