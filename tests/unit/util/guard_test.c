#include "util/guard.h"

#include <fcntl.h>
#include <unistd.h>

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct {
    int guarded;
    bool was_open, was_guarded;
    int own;
} sighting;

static void look_around(void *context) {
    sighting *seen = context;
    seen->was_open = fcntl(seen->guarded, F_GETFD) >= 0;
    seen->was_guarded = wj_guard_has(seen->guarded);
    seen->own = fcntl(STDERR_FILENO, F_DUPFD, seen->guarded + 1);
}

static void work_apart_has_descriptors_of_its_own(void **state) {
    (void)state;
    sighting seen = {.guarded = open("/dev/null", O_RDONLY)};
    wj_guard(&seen.guarded);
    wj_guard_run_apart(look_around, &seen);
    assert_false(seen.was_open || seen.was_guarded);
    assert_true(seen.own >= 0 && fcntl(seen.own, F_GETFD) < 0);
    assert_true(wj_guard_has(seen.guarded) && fcntl(seen.guarded, F_GETFD) >= 0);
    wj_guard_close(&seen.guarded);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(work_apart_has_descriptors_of_its_own)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
