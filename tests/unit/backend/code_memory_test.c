#include "backend/cpu/jit/code_memory.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PIECES = 200, LARGEST = 3 << 20 };

static uint8_t pattern[LARGEST + PIECES];
static bool can_double = true;

// As under emulators and debuggers that cannot map a page twice.
void *mremap(void *address, size_t old_size, size_t size, int flags, ...) {
    return can_double ? (void *)syscall(SYS_mremap, address, old_size, size, flags) : MAP_FAILED;
}

static unsigned count_mappings(const char *permissions) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    unsigned count = 0;
    while (fgets(line, sizeof line, maps))
        count += strstr(line, permissions) != NULL;
    fclose(maps);
    return count;
}

static void churn(void) {
    struct {
        void *code;
        size_t size;
    } pieces[PIECES] = {0};
    unsigned executable = count_mappings(" r-x"), seed = 1;
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)rand_r(&seed);
    for (unsigned step = 0; step < 5000 + PIECES; step++) {
        unsigned i = step < 5000 ? (unsigned)rand_r(&seed) % PIECES : step % PIECES;
        if (pieces[i].code) {
            assert_int_equal(memcmp(pieces[i].code, pattern + i, pieces[i].size), 0);
            wj_code_memory_remove(pieces[i].code, pieces[i].size);
            pieces[i].code = NULL;
        } else if (step < 5000) {
            pieces[i].size = 1 + (size_t)rand_r(&seed) % (i ? i * i : LARGEST);
            pieces[i].code = wj_code_memory_add(pattern + i, pieces[i].size);
            assert_non_null(pieces[i].code);
            assert_int_equal((uintptr_t)pieces[i].code % 64, 0);
        }
        if (step == 2500) {
            assert_true(count_mappings(" r-x") > executable);
            assert_int_equal(count_mappings(" rwx"), 0);
        }
    }
    assert_int_equal(count_mappings(" r-x"), executable);
}

static void keeps_code_intact_and_gives_everything_back(void **state) {
    (void)state;
    churn();
}

static void does_so_where_pages_cannot_be_doubled(void **state) {
    (void)state;
    can_double = false;
    churn();
    can_double = true;
}

static void joins_and_reuses_gaps(void **state) {
    (void)state;
    char *pieces[5];
    for (unsigned i = 0; i < 5; i++)
        pieces[i] = wj_code_memory_add(pattern, 100);
    assert_ptr_equal(pieces[4], pieces[0] + 4 * 128);
    wj_code_memory_remove(pieces[1], 100);
    wj_code_memory_remove(pieces[3], 100);
    wj_code_memory_remove(pieces[2], 100);
    assert_ptr_equal(wj_code_memory_add(pattern, 3 * 128), pieces[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_code_intact_and_gives_everything_back),
        cmocka_unit_test(does_so_where_pages_cannot_be_doubled),
        cmocka_unit_test(joins_and_reuses_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
