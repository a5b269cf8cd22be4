#include "util/cpu_count.h"

#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void the_tightest_ancestor_wins(void **state) {
    (void)state;
    mkdir("jobs", 0700);
    mkdir("jobs/one", 0700);
    put("self", "0::/jobs/one\n");
    put("jobs/one/cpu.max", "max 100000\n");
    assert_int_equal(wj_cgroup_cpu_limit("self", "."), UINT_MAX);
    put("jobs/one/cpu.max", "800000 100000\n");
    put("jobs/cpu.max", "250000 100000\n");
    assert_int_equal(wj_cgroup_cpu_limit("self", "."), 3);
}

// A container sees its own group as the root, under the name that the host gave it.
static void version_1_works_in_a_container(void **state) {
    (void)state;
    mkdir("cpu", 0700);
    put("cpu/cpu.cfs_quota_us", "50000\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    put("self", "5:cpuset:/docker/abc\nnonsense\n");
    assert_int_equal(wj_cgroup_cpu_limit("self", "."), UINT_MAX);
    put("self", "5:cpuset:/docker/abc\n4:cpuacct,cpu:/docker/abc\n");
    assert_int_equal(wj_cgroup_cpu_limit("self", "."), 1);
    put("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(wj_cgroup_cpu_limit("self", "."), UINT_MAX);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int main(void) {
    char folder[] = "/tmp/wavejit-cgroup-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_ancestor_wins),
        cmocka_unit_test(version_1_works_in_a_container),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return failures;
}
