#include "gpu/pm4_layouts.h"
#include "gpu/sdma_layouts.h"
#include "rig.h"

// Only a row that narrows another for some targets may share its bits.
static void check_fields(const wj_packet_layout *layout, wj_target target) {
    uint32_t taken[WJ_LONGEST_LAYOUT] = {layout->opcode_mask};
    assert_in_range(layout->words, 1, WJ_LONGEST_LAYOUT);
    for (const wj_packet_field *field = layout->fields; field && field->name; field++) {
        if (field->targets && !wj_target_in(target, field->targets))
            continue;
        assert_in_range(field->word, 0, layout->words - 1);
        assert_in_range(field->first_bit + field->width, 1, 32);
        assert_int_not_equal(field->accepted, 0);
        uint32_t bits = (uint32_t)wj_low_bits(field->width) << field->first_bit;
        if (taken[field->word] & bits && !(field->targets && field->accepted == WJ_REFUSED))
            fail_msg("%s: %s overlaps another field", layout->name, field->name);
        taken[field->word] |= bits;
    }
}

static void check_table(const wj_packet_layout *layouts, size_t count) {
    for (wj_target target = 0; target < WJ_TARGET_COUNT; target++) {
        for (size_t i = 0; i < count; i++) {
            if (layouts[i].targets && !wj_target_in(target, layouts[i].targets))
                continue;
            assert_int_equal(wj_find_layout(layouts, count, target, layouts[i].opcode), i);
            check_fields(&layouts[i], target);
        }
    }
}

static void each_layout_is_reached_and_its_fields_fit(void **state) {
    (void)state;
    check_table(wj_sdma_layouts, WJ_SDMA_KINDS);
    check_table(wj_pm4_layouts, WJ_PM4_KINDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {RIG_TEST(each_layout_is_reached_and_its_fields_fit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
