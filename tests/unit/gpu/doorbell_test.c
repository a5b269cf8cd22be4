#include "gpu/doorbell.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BYTES = 8192 };

static atomic_uint rings;

static void count_ring(void) {
    rings++;
}

// cmocka would fail the test on a SIGSEGV or a SIGBUS.
static void an_armed_doorbell_is_heard_before_the_store_ends(void **state) {
    (void)state;
    volatile long *bells = mmap(NULL, BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    wj_doorbells_watch((void *)bells, BYTES, count_ring);
    bool host_allows = syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY) >= 0;
    for (unsigned round = 1; round <= 3; round++) {
        assert_int_equal(wj_doorbells_arm(), host_allows);
        assert_false(wj_doorbells_arm());
        bells[300 * round] = round;
        assert_int_equal(rings, host_allows * round);
        bells[0] = round;
        assert_int_equal(rings, host_allows * round);
        assert_int_equal(bells[300 * round], round);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_armed_doorbell_is_heard_before_the_store_ends)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
