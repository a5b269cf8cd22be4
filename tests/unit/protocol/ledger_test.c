#include "protocol/ledger.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void accounts_share_one_capacity_for_each_gpu(void **state) {
    (void)state;
    static wj_ledger ledger;
    wj_ledger_open_account(&ledger, 7);
    wj_ledger_open_account(&ledger, 2);
    assert_true(wj_ledger_charge(&ledger, 7, 0, 60, 100));
    assert_false(wj_ledger_charge(&ledger, 2, 0, 41, 100));
    assert_false(wj_ledger_charge(&ledger, 2, 0, UINT64_MAX, 100));
    assert_true(wj_ledger_charge(&ledger, 2, 1, 100, 100));
    assert_true(wj_ledger_charge(&ledger, 2, 0, 40, 100));
    wj_ledger_refund(&ledger, 2, 0, 15);
    assert_int_equal(wj_ledger_used(&ledger, 0), 85);
    wj_ledger_close_account(&ledger, 2);
    assert_int_equal(wj_ledger_used(&ledger, 0), 60);
    assert_int_equal(wj_ledger_used(&ledger, 1), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accounts_share_one_capacity_for_each_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
