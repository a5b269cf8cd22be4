#include "util/address_map.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>

static uint8_t bytes[4096];

static void agrees_with_a_byte_by_byte_model(void **state) {
    (void)state;
    enum { SPACE = 512 };
    uint8_t *model[SPACE] = {0};
    unsigned seed = 1;
    wj_address_map *map = wj_address_map_create();
    for (int round = 0; round < 2000; round++) {
        uint64_t base = rand_r(&seed) % SPACE;
        uint64_t size = rand_r(&seed) % (SPACE - base + 1) % 100;
        uint8_t *host = rand_r(&seed) % 3 ? bytes + rand_r(&seed) % 2048 : NULL;
        if (host)
            wj_address_map_insert(map, (wj_region){base, size, host, true, false});
        else
            wj_address_map_remove(map, base, size);
        for (uint64_t i = 0; i < size; i++)
            model[base + i] = host ? host + i : NULL;
        for (uint64_t address = 0; address < SPACE; address++)
            assert_ptr_equal(wj_address_map_translate(map, address, 1, true), model[address]);
    }
    wj_address_map_destroy(map);
}

static void translation_checks_size_and_protection(void **state) {
    (void)state;
    wj_address_map *map = wj_address_map_create();
    wj_address_map_insert(map, (wj_region){100, 50, bytes, false, false});
    assert_ptr_equal(wj_address_map_translate(map, 110, 40, false), bytes + 10);
    assert_null(wj_address_map_translate(map, 110, 41, false));
    assert_null(wj_address_map_translate(map, 110, UINT64_MAX, false));
    assert_null(wj_address_map_translate(map, UINT64_MAX, 1, false));
    assert_null(wj_address_map_translate(map, 110, 1, true));
    wj_address_map_remove(map, 1, UINT64_MAX);
    assert_null(wj_address_map_translate(map, 110, 1, false));
    wj_address_map_destroy(map);
}

static void generation_changes_when_a_region_is_lost(void **state) {
    (void)state;
    wj_address_map *map = wj_address_map_create();
    wj_address_map *other = wj_address_map_create();
    uint64_t first = wj_address_map_generation(map);
    assert_int_not_equal(first, wj_address_map_generation(other));
    wj_address_map_insert(map, (wj_region){100, 50, bytes, true, false});
    assert_int_equal(wj_address_map_generation(map), first);
    wj_address_map_insert(map, (wj_region){149, 1, bytes, true, false});
    uint64_t second = wj_address_map_generation(map);
    assert_int_not_equal(second, first);
    wj_address_map_remove(map, 100, 1);
    assert_int_not_equal(wj_address_map_generation(map), second);
    wj_address_map_destroy(map);
    wj_address_map_destroy(other);
}

static void holds_very_many_regions(void **state) {
    (void)state;
    enum { COUNT = 100000 };
    wj_address_map *map = wj_address_map_create();
    for (uint64_t i = COUNT; i-- > 0;)
        wj_address_map_insert(map, (wj_region){i * 16, 8, bytes + i % 1000, true, false});
    for (uint64_t i = 0; i < COUNT; i++) {
        assert_ptr_equal(wj_address_map_translate(map, i * 16, 8, true), bytes + i % 1000);
        assert_null(wj_address_map_translate(map, i * 16 + 8, 1, true));
    }
    wj_address_map_destroy(map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_byte_by_byte_model),
        cmocka_unit_test(translation_checks_size_and_protection),
        cmocka_unit_test(generation_changes_when_a_region_is_lost),
        cmocka_unit_test(holds_very_many_regions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
