#include "target/device.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void any_number_of_units_fills_the_arrays(void **state) {
    (void)state;
    for (size_t i = 0; wj_device_preset(i); i++)
        for (uint32_t count = 1; count <= WJ_MAX_COMPUTE_UNITS; count++) {
            wj_device device = *wj_device_preset(i);
            wj_device_set_compute_units(&device, count);
            assert_int_equal(
                device.shader_engines * device.arrays_per_engine * device.units_per_array, count);
        }
}

static void gpus_are_distinct_and_share_a_hive(void **state) {
    (void)state;
    wj_machine machine = wj_machine_of(wj_device_find_preset("gfx90a"), WJ_MAX_GPUS);
    for (int i = 0; i < WJ_MAX_GPUS; i++) {
        const wj_device *a = &machine.devices[i];
        assert_int_equal(wj_machine_find(&machine, a->gpu_id), i);
        for (const wj_device *b = machine.devices; b < a; b++) {
            assert_int_not_equal(a->render_minor, b->render_minor);
            assert_int_not_equal(a->pci_location, b->pci_location);
            assert_int_not_equal(a->unique_id, b->unique_id);
            assert_true(a->hive_id && a->hive_id == b->hive_id);
        }
    }
    assert_int_equal(wj_machine_find(&machine, 0), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_units_fills_the_arrays),
        cmocka_unit_test(gpus_are_distinct_and_share_a_hive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
