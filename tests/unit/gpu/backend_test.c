// Drives the queues' side of the seam with a fake card, which comes before the CPU. Its kernels run
// on no thread: a test says how each stands.
#include "refusals.h"

#include "util/pool.h"

#include <pthread.h>

enum { DECLINED_LDS_BYTES = 512, STATE_BYTES = 4096 };

typedef struct {
    wj_dispatch_status status; // The pool's lock guards it.
    uint32_t most_resident;
    atomic_uint cancels;
} fake_kernel;

static struct card {
    wj_backend backend;
    fake_kernel kernels[4];
    atomic_uint launches, declines, invalidations;
    unsigned destructions;
} card;

static atomic_uint workgroups_on_cpu;

static wj_run_status on_cpu(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)workgroup, (void)slice, (void)fault;
    workgroups_on_cpu++;
    return WJ_RUN_DONE;
}

static fake_kernel *kernel_of(const wj_dispatch *dispatch) {
    return *(fake_kernel **)dispatch->state;
}

static const char *card_prepare(wj_backend *backend, wj_dispatch *dispatch) {
    (void)backend;
    if (dispatch->launch.lds_bytes == DECLINED_LDS_BYTES) {
        memset(dispatch->state, 0xff, STATE_BYTES); // The next back end must not see this.
        card.declines++;
        return "the card declines it";
    }
    dispatch->info = (wj_kernel_info){.vgprs = 99, .code.memory = rig.map};
    *(fake_kernel **)dispatch->state = &card.kernels[card.launches];
    return NULL;
}

static void card_launch(wj_dispatch *dispatch) {
    kernel_of(dispatch)->most_resident = dispatch->most_resident;
    card.launches++;
}

static wj_dispatch_status card_poll(wj_dispatch *dispatch) {
    return kernel_of(dispatch)->status;
}

static void card_cancel(wj_dispatch *dispatch) {
    kernel_of(dispatch)->cancels++;
}

static void card_invalidate_code(wj_backend *backend) {
    (void)backend;
    card.invalidations++;
}

static void card_destroy(wj_backend *backend) {
    (void)backend;
    card.destructions++;
}

static wj_backend *create_card(const wj_backend_config *config) {
    (void)config;
    workgroups_on_cpu = 0;
    card = (struct card){.backend = {.state_bytes = STATE_BYTES,
                                     .is_asynchronous = true,
                                     .prepare = card_prepare,
                                     .launch = card_launch,
                                     .poll = card_poll,
                                     .cancel = card_cancel,
                                     .invalidate_code = card_invalidate_code,
                                     .destroy = card_destroy}};
    return &card.backend;
}

static void set_status(unsigned kernel, wj_dispatch_status status) {
    EVENTUALLY(card.launches > kernel);
    wj_pool_lock();
    card.kernels[kernel].status = status;
    wj_pool_unlock();
    wj_pool_nudge();
}

static void end_kernel(unsigned kernel) {
    set_status(kernel, (wj_dispatch_status){.phase = WJ_DISPATCH_ENDED});
}

static wj_packet overlapping(wj_packet packet) {
    packet.flags = 0;
    return packet;
}

static wj_packet declined(wj_packet packet) {
    packet.dispatch.lds_bytes = DECLINED_LDS_BYTES;
    return packet;
}

static void a_packet_completes_when_its_kernel_ends(void **state) {
    (void)state;
    rig_queue *queue = new_aql_queue();
    rig_signal *done = submit(queue, launch_of(on_cpu, 1000));
    set_status(0, (wj_dispatch_status){.phase = WJ_DISPATCH_STARTED});
    linger();
    assert_int_equal(done->value, 1);
    assert_int_equal(rig.dispatch_events, 1);
    end_kernel(0);
    EVENTUALLY(done->value == 0);
    assert_int_equal(queue->read, 1);
    assert_int_equal(rig.dispatch_events, 2);
    assert_int_equal(rig.last_event.vgprs, 99);
    assert_int_equal(card.kernels[0].most_resident, RIG_UNITS * RIG_WAVES_PER_UNIT);
    assert_int_equal(card.kernels[0].cancels + workgroups_on_cpu, 0);
}

static void a_declined_launch_runs_on_the_cpu_in_its_turn(void **state) {
    (void)state;
    rig_queue *queue = new_aql_queue();
    submit(queue, launch_of(on_cpu, 1));
    rig_signal *second = submit(queue, overlapping(declined(launch_of(on_cpu, 5))));
    rig_signal *third = submit(queue, declined(launch_of(on_cpu, 7)));
    EVENTUALLY(card.launches == 1);
    linger();
    assert_int_equal(card.declines, 0);
    set_status(0, (wj_dispatch_status){.phase = WJ_DISPATCH_STARTED});
    EVENTUALLY(second->value == 0);
    linger();
    assert_int_equal(workgroups_on_cpu, 5);
    assert_int_equal(queue->read, 0);
    end_kernel(0);
    EVENTUALLY(third->value == 0);
    assert_int_equal(workgroups_on_cpu, 12);
    assert_int_equal(queue->read, 3);
}

static void a_launch_that_all_decline_fails_with_the_last_reason(void **state) {
    (void)state;
    await_refusal(WJ_GFX90A);
    wj_packet packet = declined(launch_of(on_cpu, 1));
    packet.dispatch.descriptor = 0;
    submit(new_aql_queue(), packet);
    assert_refusal("it has no descriptor");
    assert_int_equal(card.declines, 1);
}

static void a_fault_is_reported_and_cancels_the_queue(void **state) {
    (void)state;
    static const wj_fault fault = {.kind = WJ_FAULT_READ_ONLY, .address = 0x1234, .write = true};
    rig_queue *queue = new_aql_queue();
    rig_signal *first = submit(queue, launch_of(on_cpu, 1));
    rig_signal *second = submit(queue, overlapping(launch_of(on_cpu, 1)));
    set_status(0, (wj_dispatch_status){.phase = WJ_DISPATCH_STARTED});
    set_status(1, (wj_dispatch_status){.phase = WJ_DISPATCH_STARTED, .fault = &fault});
    EVENTUALLY(rig.fault_address == 0x1234);
    assert_true(rig.fault_read_only);
    end_kernel(0);
    end_kernel(1);
    destroy_queues();
    assert_int_equal(card.kernels[0].cancels, 1);
    assert_int_equal(card.kernels[1].cancels, 1);
    assert_int_equal(first->value + second->value, 2);
    assert_true(rig.last_event.abandoned);
}

static void a_time_out_fails_the_queue(void **state) {
    (void)state;
    rig_queue *queue = new_aql_queue();
    submit(queue, launch_of(on_cpu, 1));
    set_status(0, (wj_dispatch_status){.timed_out = true});
    EVENTUALLY(queue_error(queue) == 0x80000000);
    assert_int_equal(card.kernels[0].cancels, 1);
    end_kernel(0);
}

static void *destroy_and_say_so(void *destroyed) {
    destroy_queues();
    *(atomic_bool *)destroyed = true;
    return NULL;
}

static void a_queue_is_destroyed_only_once_its_kernel_has_ended(void **state) {
    (void)state;
    submit(new_aql_queue(), launch_of(on_cpu, 1));
    EVENTUALLY(card.launches == 1);
    atomic_bool destroyed = false;
    pthread_t destroyer;
    assert_int_equal(pthread_create(&destroyer, NULL, destroy_and_say_so, &destroyed), 0);
    EVENTUALLY(card.kernels[0].cancels == 1);
    linger();
    assert_false(destroyed);
    end_kernel(0);
    EVENTUALLY(destroyed);
    pthread_join(destroyer, NULL);
}

static bool becomes_quiet(void) {
    uint64_t give_up = wj_now() + 60 * WJ_SECOND;
    while (!wj_gpu_is_quiet()) {
        if (wj_now() > give_up)
            return false;
        usleep(100);
    }
    return true;
}

static void exit_is_held_for_a_kernel_that_works_but_not_for_one_that_waits(void **state) {
    (void)state;
    submit(new_aql_queue(), launch_of(on_cpu, 1));
    EVENTUALLY(card.launches == 1);
    for (int look = 0; look < 100; look++, usleep(100))
        assert_false(wj_gpu_is_quiet());
    set_status(0, (wj_dispatch_status){.waits = true});
    assert_true(becomes_quiet());
    set_status(0, (wj_dispatch_status){0});
    assert_false(wj_gpu_is_quiet());
    end_kernel(0);
    assert_true(becomes_quiet());
}

static void every_back_end_hears_of_new_code(void **state) {
    (void)state;
    wj_pool_lock();
    wj_gpu_invalidate_code(rig.gpu);
    wj_pool_unlock();
    assert_int_equal(card.invalidations, 1);
    assert_int_equal(rig.invalidations, 1);
}

static int card_down(void **state) {
    return rig_down(state) || card.destructions != 1;
}

#define CARD_TEST(name) cmocka_unit_test_prestate_setup_teardown(name, rig_up, card_down, &factory)

int main(void) {
    static wj_backend_factory *factory = create_card;
    const struct CMUnitTest tests[] = {
        CARD_TEST(a_packet_completes_when_its_kernel_ends),
        CARD_TEST(a_declined_launch_runs_on_the_cpu_in_its_turn),
        CARD_TEST(a_launch_that_all_decline_fails_with_the_last_reason),
        CARD_TEST(a_fault_is_reported_and_cancels_the_queue),
        CARD_TEST(a_time_out_fails_the_queue),
        CARD_TEST(a_queue_is_destroyed_only_once_its_kernel_has_ended),
        CARD_TEST(exit_is_held_for_a_kernel_that_works_but_not_for_one_that_waits),
        CARD_TEST(every_back_end_hears_of_new_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
