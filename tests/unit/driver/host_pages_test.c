#include "driver/host_pages.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, PAGES = 48, GPU_BASE = 0x100000 };

static uint8_t *map_at(void *address, size_t pages) {
    return mmap(address, pages * PAGE, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
}

static void regions_follow_the_protection_of_their_pages(void **state) {
    (void)state;
    static const int kinds[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    uint8_t *host = map_at(NULL, PAGES);
    int kind[PAGES];
    unsigned seed = 1;
    for (unsigned i = 0; i < PAGES; i++)
        kind[i] = 2;
    for (int round = 0; round < 300; round++) {
        unsigned first = rand_r(&seed) % PAGES, count = 1 + rand_r(&seed) % (PAGES - first);
        int chosen = rand_r(&seed) % 3;
        mprotect(host + first * PAGE, count * PAGE, kinds[chosen]);
        madvise(host + rand_r(&seed) % PAGES * PAGE, PAGE, rand_r(&seed) % 3); // More VMAs.
        while (count--)
            kind[first + count] = chosen;
        unsigned page = rand_r(&seed) % PAGES, low = page, high = page + 1;
        while (low && kind[low - 1] == kind[page])
            low--;
        while (high < PAGES && kind[high] == kind[page])
            high++;
        wj_region region = {GPU_BASE, PAGES * PAGE, host, true, false};
        assert_int_equal(wj_host_narrow(&region, GPU_BASE + page * PAGE + 12), kind[page] > 0);
        if (!kind[page])
            continue;
        assert_int_equal(region.base, GPU_BASE + low * PAGE);
        assert_int_equal(region.size, (high - low) * PAGE);
        assert_ptr_equal(region.host, host + low * PAGE);
        assert_int_equal(region.writable, kind[page] == 2);
    }
}

static void a_witness_falls_with_its_page_and_with_no_other(void **state) {
    (void)state;
    wj_witnesses all = {0};
    uint8_t *host = map_at(NULL, PAGES);
    wj_witness *witnesses[PAGES] = {0};
    bool replaced[PAGES] = {0};
    unsigned seed = 1, fallen = 0;
    for (int round = 0; round < 2000; round++) {
        unsigned page = 2 + rand_r(&seed) % (PAGES - 4);
        uint64_t address = (uintptr_t)host + page * PAGE;
        if (!witnesses[page]) {
            witnesses[page] = wj_witness_plant(&all, address, 4096);
            replaced[page] = false;
        } else if (rand_r(&seed) % 4) {
            wj_witness_release(&all, witnesses[page]);
            witnesses[page] = NULL;
        } else {
            map_at(host + page * PAGE - PAGE, 2); // An allocator's block has a header before it.
            replaced[page] = replaced[page - 1] = true;
            fallen++;
        }
        for (unsigned i = 0; i < PAGES; i++)
            if (witnesses[i])
                assert_int_equal(wj_witness_stands(&all, witnesses[i]), !replaced[i]);
    }
    assert_true(fallen > 100);
    for (unsigned i = 0; i < PAGES; i++)
        wj_witness_release(&all, witnesses[i]);
    assert_int_equal(all.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_follow_the_protection_of_their_pages),
        cmocka_unit_test(a_witness_falls_with_its_page_and_with_no_other)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
