#include "protocol/settings.h"
#include "util/log.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void the_environment_is_read_once(void **state) {
    (void)state;
    for (size_t i = 0; wj_setting_at(i); i++)
        unsetenv(wj_setting_at(i)->variable);
    setenv("WAVEJIT_ENGINE", "interpreter", 1);
    setenv("WAVEJIT_SIMD", "avx2", 1);
    setenv("WAVEJIT_CACHE", "off", 1);
    setenv("WAVEJIT_STATS", "0", 1);
    setenv("WAVEJIT_PERF_MAP", "1", 1);
    setenv("WAVEJIT_DUMP", "", 1);
    setenv("WAVEJIT_SCHEDULE_SEED", "0", 1);
    const wj_setting_values *settings = wj_settings();
    assert_int_equal(settings->engine, WJ_ENGINE_INTERPRETER);
    assert_int_equal(settings->simd, WJ_WANT_AVX2);
    assert_int_equal(settings->cache, WJ_CACHE_OFF);
    assert_int_equal(settings->cache_mebibytes, 512);
    assert_true(!settings->stats && settings->perf_map && !settings->dump_folder);
    assert_true(settings->seed.is_set && !settings->seed.value);
    setenv("WAVEJIT_THREADS", "3", 1);
    assert_int_equal(wj_settings()->threads, 0);
}

static uint64_t list_of(const char *text) {
    uint64_t bits;
    wj_setting_parse(&(wj_setting){WJ_SETTING_LIST, .words = "ab|a|c"}, "--list", text, &bits);
    return bits;
}

static bool is_rejected(const char *text) {
    int status;
    pid_t child = fork();
    if (!child) {
        list_of(text);
        _exit(0);
    }
    return waitpid(child, &status, 0) == child && WEXITSTATUS(status) == WJ_EXIT_USAGE;
}

static void a_list_has_a_bit_for_each_word(void **state) {
    (void)state;
    assert_int_equal(list_of("a"), 2);
    assert_int_equal(list_of("c,ab,c"), 5);
    assert_true(is_rejected("a,b") && is_rejected("a,") && is_rejected("a|c") && is_rejected(""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_environment_is_read_once),
        cmocka_unit_test(a_list_has_a_bit_for_each_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
