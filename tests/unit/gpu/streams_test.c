#include "rig.h"

#include "check/journal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

static void start_race_check(void) {
    char folder[] = "/tmp/wavejit-streams-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char *path = wj_format("%s/" WJ_SETTINGS_NAME, folder);
    const wj_run_settings settings = {.watches = WJ_CHECK_RACE};
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(file, &settings, sizeof settings), sizeof settings);
    close(file);
    setenv(WJ_RUN_VARIABLE, folder, 1);
    assert_true(wj_run_watches(WJ_CHECK_RACE));
    unlink(path);
    rmdir(folder);
    free(path);
}

static void pass_a_barrier(void) {
    rig_signal *done = submit(new_aql_queue(), (wj_packet){.first_word = WJ_PACKET_BARRIER_AND});
    EVENTUALLY(done->value == 0);
}

static void a_forked_child_leaves_its_parents_queues_alone(void **state) {
    start_race_check();
    rig_up(state);
    pass_a_barrier();
    pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGSEGV, SIG_DFL);
        mprotect(rig.memory, RIG_BYTES, PROT_NONE); // A child does not inherit the driver's arenas.
        wj_gpu_reset_after_fork();
        rig_up(state);
        pass_a_barrier();
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_int_equal(rig_down(state), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forked_child_leaves_its_parents_queues_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
