#include "util/demangle.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

static void shortens_names(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", ""},
        {"plain", "plain"},
        {"(unnamed, at 0x40)", "(unnamed, at 0x40)"},
        {"apply(void (*)(int), float*)", "apply"},
        {"(anonymous namespace)::fill(int)", "(anonymous namespace)::fill"},
        {"void product<(kind)8, 1, false>(char const*)", "product<(kind)8, 1, false>"},
        {"void sort<tuning<256, pair<long, double> >, up<f> >(int)", "sort<tuning<...>, up<f> >"},
        {"void scan<1024, 1024, unsigned long long, true>(int)", "scan<...>"},
        {"an_assembly_kernel_with_all_its_settings", "an_assembly_kernel_with_all..."},
        {"void unbalanced<(1)>(2), 1000000000, 2000000000>()", "unbalanced<(1)>(2), 1000000..."},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *name = strdup(cases[i][0]);
        wj_shorten_name(name, 30);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(shortens_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
