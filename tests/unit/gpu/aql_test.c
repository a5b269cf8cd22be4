#include "refusals.h"

static atomic_bool gate;

static wj_run_status finish(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)workgroup, (void)slice, (void)fault;
    return WJ_RUN_DONE;
}

static wj_run_status wait_for_gate(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)workgroup, (void)slice, (void)fault;
    return gate ? WJ_RUN_DONE : WJ_RUN_STALLED;
}

static void completion_stamps_signals_and_wakes(void **state) {
    (void)state;
    rig_queue *queue = new_aql_queue();
    queue->properties = 8;
    uint64_t *mailbox = rig_allocate(8);
    rig_signal *signal = new_signal(3);
    signal->mailbox = gpu_address(mailbox);
    signal->event_id = 300;
    wj_packet packet = launch_of(finish, 5);
    packet.completion_signal = gpu_address(signal);
    packet.dispatch.private_bytes = 48;

    uint64_t before = wj_now() / 40;
    submit(queue, packet);
    EVENTUALLY(rig.woken_event == 300);
    assert_int_equal(signal->value, 2);
    assert_int_equal(*mailbox, 300);
    assert_in_range(signal->start, before, signal->end);
    assert_in_range(signal->end, before, wj_now() / 40);
    assert_int_equal(queue->read, 1);
    assert_int_equal(queue->ring[0].type, WJ_PACKET_INVALID);
    assert_int_equal(queue_error(queue), 0); // Scratch is never asked for.
    assert_int_equal(rig.last_launch.packet, gpu_address(queue->ring));
    assert_int_equal(rig.last_launch.queue, gpu_address(queue));
    assert_int_equal(rig.dispatch_events, 2);
    assert_int_equal(rig.last_event.grid[0], 320);
    assert_int_equal(rig.last_event.vgprs, 24);
    assert_int_equal(rig.last_event.private_bytes, 48);
}

static void the_ring_wraps(void **state) {
    (void)state;
    rig_queue *queue = new_aql_queue();
    wj_packet packet = launch_of(finish, 3);
    rig_signal *signal = new_signal(100);
    packet.completion_signal = gpu_address(signal);
    for (uint32_t i = 0; i < 100; i++) {
        packet.flags = i % 3 == 0;
        packet.dispatch.grid[0] = i % 5 * 50; // Some are empty, and some partial.
        submit(queue, packet);
    }
    EVENTUALLY(signal->value == 0);
    assert_int_equal(queue->read, 100);
}

static void only_the_barrier_bit_waits_for_earlier_kernels(void **state) {
    (void)state;
    gate = false;
    rig_queue *queue = new_aql_queue();
    wj_packet overlapping = launch_of(finish, 1);
    overlapping.flags = 0;
    rig_signal *first = submit(queue, launch_of(wait_for_gate, 1));
    rig_signal *second = submit(queue, overlapping);
    rig_signal *third = submit(queue, launch_of(finish, 1));
    EVENTUALLY(second->value == 0);
    linger();
    assert_int_equal(third->value, 1);
    assert_int_equal(queue->read, 0);
    assert_int_equal(queue->ring[0].type, WJ_PACKET_DISPATCH);
    gate = true;
    EVENTUALLY(third->value == 0);
    assert_int_equal(first->value, 0);
    assert_int_equal(queue->read, 3);
}

static void a_running_packet_is_not_taken_for_its_successor(void **state) {
    (void)state;
    gate = false;
    rig_queue *queue = new_aql_queue();
    wj_packet packet = launch_of(wait_for_gate, 1);
    packet.flags = 0;
    for (int i = 0; i < RIG_SLOTS; i++)
        submit(queue, packet);
    queue->write++; // A producer that waits for room.
    EVENTUALLY(rig.kernels >= RIG_SLOTS);
    linger();
    assert_int_equal(rig.kernels, RIG_SLOTS);
}

static void barriers_wait_for_all_or_any(void **state) {
    (void)state;
    rig_queue *queue = new_aql_queue();
    rig_signal *a = new_signal(1);
    rig_signal *b = new_signal(1);
    wj_packet packet = {
        .barrier = {.header = 5, .signals = {0, gpu_address(a), 0, 0, gpu_address(b)}}};
    rig_signal *any = submit(queue, packet);
    packet.type = 3;
    rig_signal *all = submit(queue, packet);
    rig_signal *later = submit(queue, launch_of(finish, 1));
    linger();
    assert_int_equal(any->value, 1);
    b->value = 0;
    EVENTUALLY(any->value == 0);
    linger();
    assert_int_equal(all->value + later->value, 2);
    a->value = 0;
    EVENTUALLY(all->value + later->value == 0);
}

static void barrier_value_compares_under_a_mask(void **state) {
    (void)state;
    static const struct {
        uint32_t condition;
        int64_t blocking, passing;
    } cases[] = {{0, 0x106, 0x105}, {1, 0x105, 0x106}, {2, 0x105, 0x104}, {3, 0x104, 0x105}};
    rig_queue *queue = new_aql_queue();
    for (size_t i = 0; i < WJ_COUNT(cases); i++) {
        rig_signal *watched = new_signal(cases[i].blocking);
        rig_signal *done =
            submit(queue, (wj_packet){.barrier_value = {.header = 0x20000,
                                                        .signal = gpu_address(watched),
                                                        .value = 5,
                                                        .mask = 0xff,
                                                        .condition = cases[i].condition}});
        linger();
        assert_int_equal(done->value, 1);
        watched->value = cases[i].passing;
        EVENTUALLY(done->value == 0);
    }
}

static wj_packet pm4_of(const uint32_t *words, uint32_t count) {
    uint64_t buffer = gpu_address(memcpy(rig_allocate(4 * count), words, 4 * count));
    return (wj_packet){
        .pm4 = {.header = 0x10000,
                .jump = {0xc0023f00, (uint32_t)buffer, buffer >> 32, count | 1U << 23}}};
}

static void acquire_mem_invalidates_code(void **state) {
    (void)state;
    rig_queue *queue = new_aql_queue();
    submit(queue, pm4_of((uint32_t[8]){0xffff1000, 0xc0055800, 0x28c40000, UINT32_MAX, 0xff}, 8));
    EVENTUALLY(queue->read == 1);
    assert_int_equal(rig.invalidations, 1);
}

static void assert_refused(wj_packet packet, int64_t error) {
    rig_queue *queue = new_aql_queue();
    rig_signal *done = submit(queue, packet);
    rig_signal *later = submit(queue, launch_of(finish, 1));
    EVENTUALLY(queue_error(queue) != 0);
    destroy_queues();
    assert_int_equal(queue_error(queue), error);
    assert_int_equal(done->value + later->value, 2);
}

static void bad_packets_stop_the_queue(void **state) {
    (void)state;
    assert_refused((wj_packet){.first_word = 4}, 32);
    assert_refused((wj_packet){.first_word = 77}, 32);
    assert_refused((wj_packet){.first_word = 0x90000}, 256);
    assert_refused((wj_packet){.first_word = 0}, 256);
    assert_refused(pm4_of((uint32_t[2]){0xc0005000}, 2), 256);
    wj_packet packet = launch_of(finish, 1);
    packet.dispatch.descriptor = 0;
    assert_refused(packet, 8);
    packet.dispatch.lds_bytes = RIG_LDS_BYTES + 1;
    assert_refused(packet, 4);
    packet.setup = 2;
    packet.dispatch.workgroup[1] = 17;
    assert_refused(packet, 64);
    packet.dispatch.workgroup[1] = 0;
    assert_refused(packet, 64);
    packet.setup = 0;
    assert_refused(packet, 2);
}

static void assert_named(wj_packet packet, const char *message) {
    await_refusal(WJ_GFX90A);
    rig_signal *done = submit(new_aql_queue(), packet);
    wj_gpu_expect_work();
    assert_refusal(message);
    assert_int_equal(done->value, 1);
}

static void fields_that_change_the_meaning_are_refused_by_name(void **state) {
    (void)state;
    assert_named((wj_packet){.first_word = 3 | 3 << 9}, "scacquire_fence_scope = 3");
    assert_named((wj_packet){.first_word = 3 | 3 << 11}, "screlease_fence_scope = 3");
    assert_named((wj_packet){.first_word = 3 | 1 << 13}, "bits 0x00002000 of dword 0");
    assert_named((wj_packet){.first_word = 5}, "every dep_signal is 0");
    wj_packet packet = launch_of(finish, 1);
    packet.dispatch.grid[2] = 2;
    assert_named(packet, "with dimensions = 1, the sizes in z must be 1");
    packet = pm4_of((uint32_t[]){0xffff1000}, 1);
    packet.pm4.jump[3] = 1;
    assert_named(packet, "INDIRECT_BUFFER: valid = 0");
}

static void a_buffer_runs_for_any_chiplet(void **state) {
    (void)state;
    uint32_t *marks = rig_allocate(8), low = (uint32_t)gpu_address(marks);
    const uint32_t words[] = {0xc0002300, 4 << 24 | 5, 0xc0033700, 5 << 8, low,     5, 7,
                              0xc0002300, 5,           0xc0033700, 5 << 8, low + 4, 5, 8};
    rig_signal *done = submit(new_aql_queue(), pm4_of(words, WJ_COUNT(words)));
    EVENTUALLY(done->value == 0);
    assert_memory_equal(marks, ((uint32_t[]){7, 0}), 8);
}

static wj_fault_kind fault_kind;

static wj_run_status fault_in_one(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)slice;
    if (workgroup != 3)
        return WJ_RUN_STALLED;
    *fault = (wj_fault){.kind = fault_kind, .address = 0x1234};
    return WJ_RUN_FAULT;
}

static void faults_reach_the_runtime(void **state) {
    (void)state;
    fault_kind = WJ_FAULT_TRAP;
    assert_refused(launch_of(fault_in_one, 1000), 0x80000000);
    fault_kind = WJ_FAULT_ILLEGAL;
    assert_refused(launch_of(fault_in_one, 1000), 0x40000000);
    fault_kind = WJ_FAULT_APERTURE;
    assert_refused(launch_of(fault_in_one, 1000), 0x20000000);
    assert_int_equal(rig.fault_address, 0);

    fault_kind = WJ_FAULT_READ_ONLY;
    submit(new_aql_queue(), launch_of(fault_in_one, 1000));
    EVENTUALLY(rig.fault_address == 0x1234);
    assert_true(rig.fault_read_only);
}

static void an_unmapped_signal_is_a_memory_fault(void **state) {
    (void)state;
    submit(new_aql_queue(), (wj_packet){.barrier = {.header = 3, .signals = {0x4000}}});
    EVENTUALLY(rig.fault_address == 0x4000);
}

static void a_paused_queue_starts_nothing(void **state) {
    (void)state;
    rig_queue *queue = new_aql_queue();
    assert_true(wj_queue_update(rig.queues[0], 0, 0, false));
    rig_signal *done = submit(queue, launch_of(finish, 1));
    assert_false(wj_queue_update(rig.queues[0], 0x1000, sizeof queue->ring, true));
    assert_false(wj_queue_update(rig.queues[0], gpu_address(queue->ring), 192, true));
    linger();
    assert_int_equal(done->value, 1);
    assert_true(wj_queue_update(rig.queues[0], gpu_address(queue->ring), sizeof queue->ring, true));
    EVENTUALLY(done->value == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(completion_stamps_signals_and_wakes),
        RIG_TEST(the_ring_wraps),
        RIG_TEST(only_the_barrier_bit_waits_for_earlier_kernels),
        RIG_TEST(a_running_packet_is_not_taken_for_its_successor),
        RIG_TEST(barriers_wait_for_all_or_any),
        RIG_TEST(barrier_value_compares_under_a_mask),
        RIG_TEST(acquire_mem_invalidates_code),
        RIG_TEST(bad_packets_stop_the_queue),
        RIG_TEST(fields_that_change_the_meaning_are_refused_by_name),
        RIG_TEST(a_buffer_runs_for_any_chiplet),
        RIG_TEST(faults_reach_the_runtime),
        RIG_TEST(an_unmapped_signal_is_a_memory_fault),
        RIG_TEST(a_paused_queue_starts_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
