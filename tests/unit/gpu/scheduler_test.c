#include "rig.h"

#include "gpu/arrival.h"
#include "gpu/wait.h"
#include "util/pool.h"
#include "util/thread.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>

#define CAPACITY (RIG_UNITS * RIG_WAVES_PER_UNIT)
#define MANY 200000

static unsigned threads;
static atomic_uchar runs[MANY];
static atomic_uint arrived;
static unsigned expected;

static void run_to_the_end(wj_packet packet) {
    memset(runs, 0, sizeof runs);
    arrived = 0;
    rig_signal *done = submit(new_aql_queue(), packet);
    EVENTUALLY(done->value == 0);
}

static void assert_each_ran_once(unsigned count) {
    for (unsigned i = 0; i < MANY; i++)
        assert_int_equal(runs[i], i < count);
}

static wj_run_status mostly_tiny(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)fault;
    if (workgroup % 5003 == 0 && slice < 2)
        return WJ_RUN_BUSY;
    runs[workgroup]++;
    return WJ_RUN_DONE;
}

static void every_workgroup_runs_once(void **state) {
    (void)state;
    run_to_the_end(launch_of(mostly_tiny, MANY));
    assert_each_ran_once(MANY);
}

static wj_run_status count(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)slice, (void)fault;
    runs[workgroup]++;
    return WJ_RUN_DONE;
}

static void independent_workgroups_take_one_slot_a_thread(void **state) {
    (void)state;
    run_to_the_end(launch_of(count, MANY));
    assert_each_ran_once(MANY);
    assert_in_range(rig.most_resident, 1, threads);
}

static wj_run_status meet(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)workgroup, (void)fault;
    arrived += slice == 0;
    return arrived == expected ? WJ_RUN_DONE : WJ_RUN_STALLED;
}

static void a_full_gpu_of_workgroups_can_meet(void **state) {
    (void)state;
    expected = CAPACITY;
    run_to_the_end(launch_of(meet, CAPACITY));
}

static script *present_script;

// This kernel behaves differently in each launch.
static wj_run_status changeable(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    return present_script(workgroup, slice, fault);
}

static void run_for_the_second_time(script *second, unsigned workgroups) {
    present_script = count;
    wj_packet packet = launch_of(changeable, MANY);
    run_to_the_end(packet);
    present_script = second;
    packet.dispatch.grid[0] = 64 * workgroups;
    run_to_the_end(packet);
}

static _Atomic uint64_t first_of_another_thread;

static wj_run_status note_the_first(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    atomic_compare_exchange_strong(&first_of_another_thread, &(uint64_t){0}, workgroup);
    while (threads > 1 && !first_of_another_thread)
        usleep(100);
    return count(workgroup, slice, fault);
}

static void each_thread_starts_in_its_own_part_of_a_known_kernel(void **state) {
    (void)state;
    first_of_another_thread = 0;
    run_for_the_second_time(note_the_first, MANY);
    assert_each_ran_once(MANY);
    assert_true(threads == 1 || first_of_another_thread >= MANY / threads);
}

static atomic_uint in_batch[64];

static wj_run_status meet_in_batches(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    uint64_t batch = workgroup / CAPACITY;
    in_batch[batch] += slice == 0;
    return in_batch[batch] == CAPACITY ? count(workgroup, slice, fault) : WJ_RUN_STALLED;
}

static void workgroups_that_went_ahead_keep_no_earlier_ones_out(void **state) {
    (void)state;
    memset(in_batch, 0, sizeof in_batch);
    run_for_the_second_time(meet_in_batches, 64 * CAPACITY);
    assert_each_ran_once(64 * CAPACITY);
}

static atomic_uint arrived_before_the_last;

static wj_run_status arrive(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)workgroup, (void)slice, (void)fault;
    arrived++;
    return WJ_RUN_DONE;
}

static wj_run_status come_last(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    arrived_before_the_last = arrived;
    return arrive(workgroup, slice, fault);
}

static wj_run_status work_until_another_arrives(uint64_t workgroup, uint64_t slice,
                                                wj_fault *fault) {
    (void)workgroup, (void)slice, (void)fault;
    return arrived ? WJ_RUN_DONE : WJ_RUN_BUSY;
}

static atomic_uint held_workers;
static atomic_bool workers_may_go;

static wj_run_status hold_a_worker(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)workgroup, (void)slice, (void)fault;
    held_workers++;
    while (!workers_may_go)
        usleep(100);
    return WJ_RUN_DONE;
}

// Rings one queue for two kernels and later another for five, while no worker can see either.
// Returns how many of the two had run before the first of the five.
static unsigned ring_unseen(rig_queue *holder, rig_queue *early, script *first, rig_queue *late) {
    arrived = held_workers = 0;
    workers_may_go = false;
    submit(holder, launch_of(hold_a_worker, threads));
    EVENTUALLY(held_workers == threads);
    submit(early, launch_of(first, 1));
    rig_signal *two = submit(early, launch_of(arrive, 1));
    wj_gpu_ring(gpu_address(early));
    usleep(10000);
    rig_signal *five = submit(late, launch_of(come_last, 1));
    for (unsigned i = 1; i < 5; i++)
        five = submit(late, launch_of(arrive, 1));
    wj_gpu_ring(gpu_address(late));
    workers_may_go = true;
    EVENTUALLY(two->value == 0 && five->value == 0);
    linger();
    return arrived_before_the_last;
}

static void work_that_rang_earlier_keeps_its_lead_for_a_while(void **state) {
    (void)state;
    rig_queue *a = new_aql_queue(), *b = new_aql_queue(), *c = new_aql_queue();
    assert_int_equal(ring_unseen(new_aql_queue(), a, arrive, b), 2);
    assert_int_equal(ring_unseen(c, b, arrive, a), 2);
    assert_int_equal(ring_unseen(c, a, work_until_another_arrives, b), 0);
}

static clockid_t ringer;
static _Atomic uint64_t time_of_ringer;

static wj_run_status look_at_ringer(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    (void)workgroup, (void)slice, (void)fault;
    time_of_ringer = wj_read_clock(ringer);
    return WJ_RUN_DONE;
}

// The queue is paused until it has rung, so that no worker finds the packet first.
static void a_thread_that_rings_runs_on_before_its_kernel_starts(void **state) {
    (void)state;
    rig_queue *queue = new_aql_queue();
    assert_int_equal(pthread_getcpuclockid(pthread_self(), &ringer), 0);
    for (unsigned round = 0; round < 50; round++) {
        wj_queue_update(rig.queues[0], 0, 0, false);
        rig_signal *done = submit(queue, launch_of(look_at_ringer, 1));
        uint64_t start = wj_read_clock(ringer), give_up = wj_now() + 60 * WJ_SECOND;
        wj_gpu_ring(gpu_address(queue));
        wj_queue_update(rig.queues[0], gpu_address(queue->ring), sizeof queue->ring, true);
        while (done->value && wj_now() < give_up)
            wj_relax();
        assert_int_equal(done->value, 0);
        assert_in_range(time_of_ringer - start, 100 * WJ_MICROSECOND, UINT64_MAX);
    }
}

// The arrival is looked at by hand, and only while the ringer is in one of its naps.
static sem_t nap_ends, nap_begins;

static void *ring_and_poll(void *queue) {
    wj_arrival_rang(queue);
    do
        sem_post(&nap_begins);
    while (sem_wait(&nap_ends) == 0);
    return NULL;
}

static void a_thread_that_polls_between_naps_needs_no_more_head_start(void **state) {
    (void)state;
    wj_queue queue = {.arrival.time = wj_now()};
    sem_init(&nap_ends, 0, 0), sem_init(&nap_begins, 0, 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, ring_and_poll, &queue), 0);
    unsigned naps = 0;
    for (; naps < 10; naps++) {
        sem_wait(&nap_begins);
        EVENTUALLY(!wj_thread_wants_a_core(queue.arrival.ringer.id));
        usleep(1000);
        queue.arrival.time = wj_now();
        queue.arrival.ringer.end = UINT64_MAX;
        if (!wj_arrival_is_early(&queue))
            break;
        sem_post(&nap_ends);
    }
    pthread_cancel(thread), pthread_join(thread, NULL);
    assert_in_range(naps, 1, 3);
}

static wj_run_status arrive_slowly(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    usleep(2000);
    return arrive(workgroup, slice, fault);
}

static void a_line_of_waiting_queues_gets_through(void **state) {
    (void)state;
    rig_queue *queues[] = {new_aql_queue(), new_aql_queue(), new_aql_queue()};
    arrived = 0;
    wj_pool_lock();
    for (unsigned i = 0; i < WJ_COUNT(queues); i++)
        for (unsigned count = 0; count <= i; count++)
            submit(queues[i], launch_of(arrive_slowly, 8));
    wj_pool_unlock();
    EVENTUALLY(arrived == 6 * 8);
}

static void assert_holds(wj_packet packet, unsigned workgroups) {
    arrived = 0;
    expected = UINT32_MAX;
    submit(new_aql_queue(), packet);
    EVENTUALLY(arrived >= workgroups);
    linger();
    destroy_queues();
    assert_int_equal(arrived, workgroups);
}

static void no_more_are_admitted_than_the_gpu_holds(void **state) {
    (void)state;
    wj_packet packet = launch_of(meet, 100000);
    assert_holds(packet, CAPACITY);
    packet.dispatch.workgroup[0] = 256;
    assert_holds(packet, CAPACITY / 4);
    packet.dispatch.lds_bytes = RIG_LDS_BYTES / 2;
    assert_holds(packet, RIG_UNITS * 2);
    rig.needs.waves_per_simd = 1;
    assert_holds(packet, RIG_UNITS);
}

static void assert_refused(wj_packet packet, int64_t error) {
    rig_queue *queue = new_aql_queue();
    arrived = 0;
    submit(queue, packet);
    EVENTUALLY(queue_error(queue) == error);
    destroy_queues();
    assert_int_equal(arrived, 0);
}

// The errors are those that ROCr's handler of the inactive signal knows.
static void launches_that_hardware_cannot_run_are_refused(void **state) {
    (void)state;
    enum { INVALID_ALLOCATION = 4, OUT_OF_REGISTERS = 128 };
    rig.needs.waves_per_simd = 2;
    rig.needs.lds_bytes = 1024;
    rig.needs.private_bytes = 16;
    wj_packet fits = launch_of(arrive, 8), packet;
    fits.dispatch.workgroup[0] = 512;
    fits.dispatch.lds_bytes = 1024;
    fits.dispatch.private_bytes = 16;
    run_to_the_end(fits);
    packet = fits;
    packet.dispatch.workgroup[0] = 513;
    assert_refused(packet, OUT_OF_REGISTERS);
    packet = fits;
    packet.dispatch.lds_bytes = 512;
    assert_refused(packet, INVALID_ALLOCATION);
    packet = fits;
    packet.dispatch.private_bytes = 12;
    assert_refused(packet, INVALID_ALLOCATION);
}

static void scratch_over_the_limit_waits_for_the_runtime(void **state) {
    (void)state;
    enum { WANTED = 1, DONE_WITH_IT = 512, USE_ONCE = 1 << 4 };
    rig_queue *queue = new_aql_queue();
    rig_signal *request = host_address(queue->inactive_signal);
    wj_packet packet = launch_of(arrive, 1);
    packet.dispatch.private_bytes = 1 << 17;
    arrived = 0;
    rig_signal *first = submit(queue, packet), *second = submit(queue, launch_of(arrive, 1));
    EVENTUALLY(request->value == WANTED);
    linger();
    assert_int_equal(arrived, 0);
    __atomic_store_n(&queue->properties, USE_ONCE, __ATOMIC_SEQ_CST);
    request->value = 0;
    EVENTUALLY(first->value == 0 && request->value == DONE_WITH_IT);
    linger();
    assert_int_equal(arrived, 1);
    request->value = 0;
    __atomic_store_n(&queue->properties, 0, __ATOMIC_SEQ_CST);
    EVENTUALLY(second->value == 0);
}

static void kernels_on_different_queues_can_meet(void **state) {
    (void)state;
    arrived = 0;
    expected = 3 * 20;
    rig_signal *done[3];
    for (int i = 0; i < 3; i++)
        done[i] = submit(new_aql_queue(), launch_of(meet, 20));
    EVENTUALLY(done[0]->value + done[1]->value + done[2]->value == 0);
}

static wj_run_status meet_in_disguise(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    usleep(200);
    return meet(workgroup, slice, fault) == WJ_RUN_DONE ? WJ_RUN_DONE : WJ_RUN_BUSY;
}

static void waits_that_look_like_work_still_end(void **state) {
    (void)state;
    expected = 6;
    run_to_the_end(launch_of(meet_in_disguise, 6));
}

// Chunks have grown large by the time that one of these waits for the next.
static wj_run_status wait_for_successor(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    if (workgroup % 20000 == 19000 && !runs[workgroup + 1])
        return WJ_RUN_STALLED;
    return count(workgroup, slice, fault);
}

static void a_stall_frees_the_rest_of_its_chunk(void **state) {
    (void)state;
    run_to_the_end(launch_of(wait_for_successor, MANY));
    assert_each_ran_once(MANY);
}

static wj_run_status look_back(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    return workgroup && !runs[workgroup - 1] ? WJ_RUN_STALLED : count(workgroup, slice, fault);
}

static void a_chain_longer_than_the_gpu_ends(void **state) {
    (void)state;
    run_to_the_end(launch_of(look_back, 4 * CAPACITY));
    assert_each_ran_once(4 * CAPACITY);
}

static wj_run_status inspect_thread(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    volatile float tiny = 0x1p-126F;
    bool keeps_denormals = tiny / 2 * 2 == tiny;
    if (sigismember(&blocked, SIGINT) && !sigismember(&blocked, SIGSEGV) && keeps_denormals)
        count(workgroup, slice, fault);
    return WJ_RUN_DONE;
}

static void workers_inherit_nothing(void **state) {
    (void)state;
    run_to_the_end(launch_of(inspect_thread, 1000));
    assert_each_ran_once(1000);
}

static bool is_zero(void *signal) {
    return ((rig_signal *)signal)->value == 0;
}

static void a_waiter_returns_at_completion_or_its_time_limit(void **state) {
    (void)state;
    arrived = 0;
    expected = 2;
    rig_signal *done = submit(new_aql_queue(), launch_of(meet, 1));
    wj_wait wait = {gpu_address(done), 5 * WJ_MILLISECOND, true, is_zero, done};
    uint64_t start = wj_now();
    wj_wait_for_signal(&wait);
    assert_true(wj_now() - start >= wait.timeout);
    assert_int_equal(done->value, 1);

    submit(new_aql_queue(), launch_of(meet_in_disguise, 1));
    wait.timeout = WJ_FOREVER;
    wj_wait_for_signal(&wait);
    assert_int_equal(done->value, 0);
}

static pthread_t waiter;
static atomic_bool ran_on_the_waiter;

static wj_run_status notice_waiter(uint64_t workgroup, uint64_t slice, wj_fault *fault) {
    ran_on_the_waiter = pthread_equal(pthread_self(), waiter);
    return inspect_thread(workgroup, slice, fault);
}

// A worker may always get there first, so this takes several launches.
static void a_waiter_runs_brief_kernels_as_a_worker_would(void **state) {
    (void)state;
    waiter = pthread_self();
    ran_on_the_waiter = false;
    memset(runs, 0, sizeof runs);
    rig_queue *queue = new_aql_queue();
    wj_packet packet = launch_of(notice_waiter, 1);
    for (int launches = 1; !ran_on_the_waiter; launches++) {
        assert_true(launches < 200);
        rig_signal *done = submit(queue, packet);
        wj_wait_for_signal(&(wj_wait){gpu_address(done), WJ_FOREVER, true, is_zero, done});
        assert_int_equal(runs[0], launches);
    }
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGINT));
    volatile float tiny = 0x1p-126F;
    assert_true(tiny / 2 * 2 != tiny); // As main() asked.
}

static int run_all(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(every_workgroup_runs_once),
        RIG_TEST(independent_workgroups_take_one_slot_a_thread),
        RIG_TEST(a_full_gpu_of_workgroups_can_meet),
        RIG_TEST(each_thread_starts_in_its_own_part_of_a_known_kernel),
        RIG_TEST(workgroups_that_went_ahead_keep_no_earlier_ones_out),
        RIG_TEST(no_more_are_admitted_than_the_gpu_holds),
        RIG_TEST(launches_that_hardware_cannot_run_are_refused),
        RIG_TEST(scratch_over_the_limit_waits_for_the_runtime),
        RIG_TEST(kernels_on_different_queues_can_meet),
        RIG_TEST(waits_that_look_like_work_still_end),
        RIG_TEST(a_stall_frees_the_rest_of_its_chunk),
        RIG_TEST(a_chain_longer_than_the_gpu_ends),
        RIG_TEST(workers_inherit_nothing),
        RIG_TEST(a_waiter_returns_at_completion_or_its_time_limit),
        RIG_TEST(work_that_rang_earlier_keeps_its_lead_for_a_while),
        RIG_TEST(a_thread_that_rings_runs_on_before_its_kernel_starts),
        cmocka_unit_test(a_thread_that_polls_between_naps_needs_no_more_head_start),
        RIG_TEST(a_line_of_waiting_queues_gets_through),
        RIG_TEST(a_waiter_runs_brief_kernels_as_a_worker_would),
    };
    wj_gpu_set_threads(threads);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// A pool keeps its size, so the second size runs in a child, which also tests the reset after a
// fork.
int main(void) {
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(0x9fc0); // Flush denormals, as -ffast-math programs do.
#endif
    threads = 1;
    int failures = run_all();
    if (fork() == 0) {
        wj_gpu_reset_after_fork();
        threads = 4;
        _exit(run_all());
    }
    int status;
    return wait(&status) < 0 || status || failures;
}
