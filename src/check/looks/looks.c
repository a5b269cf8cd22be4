#include "check/looks/looks.h"

#include "check/journal.h"

static _Atomic uint64_t showings[2 * WJ_MOST_LOOKS];

bool wj_is_chosen_item(const uint32_t item[3]) {
    const wj_looks *looks = &wj_run()->looks;
    for (const wj_work_items *each = looks->items; each < looks->items + looks->item_count;
         each++) {
        unsigned axis = 0;
        while (axis < 3 && each->first[axis] <= item[axis] && item[axis] <= each->last[axis])
            axis++;
        if (axis == 3)
            return true;
    }
    return !looks->item_count;
}

bool wj_may_show(unsigned look) {
    bool may = showings[look]++ < wj_run()->looks.limit;
    wj_journal_note_look(look, may ? WJ_LOOK_SHOWN : WJ_LOOK_CUT_SHORT);
    return may;
}

bool wj_has_shown_enough(unsigned look) {
    return showings[look] > wj_run()->looks.limit;
}
