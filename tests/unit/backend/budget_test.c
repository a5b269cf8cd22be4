#include "backend/cpu/jit/budget.h"

// cmocka.h needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
// A unit of this size is expected to compile in 31.6 ms.
enum { CORES = 2, INSTRUCTIONS = 86, HOT = 12000000 };

// A process with endless code to compile, on a host whose load is given as a function of time.
typedef struct {
    double own; // Busy cores.
    double others;
} load;

typedef struct {
    wj_budget budget;
    wj_usage now;
    uint64_t compiling;
    uint64_t crowding; // Compiling while no core was free.
    load (*load_at)(uint64_t time);
} host;

// Returns how long a compiler waited for a core.
static uint64_t pass(host *self, uint64_t length, bool compiling) {
    uint64_t waited = 0;
    for (uint64_t end = self->now.time + length; self->now.time < end;) {
        load busy = self->load_at(self->now.time);
        double unused = CORES - busy.own - busy.others - compiling;
        self->now.time += MILLISECOND;
        self->now.cpu_time += (uint64_t)(busy.own * MILLISECOND);
        self->now.idle_time += unused > 0 ? (uint64_t)(unused * MILLISECOND) : 0;
        self->compiling += compiling ? MILLISECOND : 0;
        self->crowding += unused < 0 ? MILLISECOND : 0;
        waited += unused < 0 ? MILLISECOND / 2 : 0;
    }
    return waited;
}

static host simulate(load (*load_at)(uint64_t time), unsigned cores) {
    host self = {.budget.cores = cores, .load_at = load_at};
    while (self.now.time < 10 * SECOND) {
        wj_budget_observe(&self.budget, self.now);
        if (!wj_budget_allows(&self.budget, self.now, INSTRUCTIONS, HOT)) {
            pass(&self, WJ_BUDGET_WINDOW, false);
            continue;
        }
        wj_usage before = self.now;
        uint64_t waited = pass(&self, 32 * MILLISECOND, true);
        wj_budget_charge(&self.budget, before, self.now, 32 * MILLISECOND, waited);
    }
    return self;
}

static load full(uint64_t time) {
    (void)time;
    return (load){2, 0};
}

static load shared(uint64_t time) {
    (void)time;
    return (load){0.5, 1.5};
}

static load serial(uint64_t time) {
    (void)time;
    return (load){1, 0};
}

static load bursts(uint64_t time) {
    return (load){time / MILLISECOND % 100 < 25 ? 1 : 2, 0};
}

static void a_busy_process_gives_seven_percent(void **state) {
    (void)state;
    assert_in_range(simulate(full, CORES).compiling, 1300 * MILLISECOND, 1420 * MILLISECOND);
}

static void a_process_among_others_gives_only_from_its_share(void **state) {
    (void)state;
    assert_in_range(simulate(shared, CORES).compiling, 300 * MILLISECOND, 360 * MILLISECOND);
}

static void an_idle_core_is_free(void **state) {
    (void)state;
    assert_in_range(simulate(serial, CORES).compiling, 8 * SECOND, 11 * SECOND);
}

static void a_core_beyond_the_quota_is_not(void **state) {
    (void)state;
    assert_in_range(simulate(serial, 1).compiling, 600 * MILLISECOND, 720 * MILLISECOND);
}

static void short_lulls_do_not_open_the_gate(void **state) {
    (void)state;
    assert_in_range(simulate(bursts, CORES).crowding, 1, 1400 * MILLISECOND);
}

static void code_that_has_lost_its_cost_needs_no_share(void **state) {
    (void)state;
    wj_budget budget = {.cores = CORES, .compiler_started = true, .spent = SECOND};
    // 31.6 ms, at 2 ns each.
    assert_false(wj_budget_allows(&budget, (wj_usage){0}, INSTRUCTIONS, 15700000));
    assert_true(wj_budget_allows(&budget, (wj_usage){0}, INSTRUCTIONS, 15900000));
    budget.compiler_started = false;
    assert_false(wj_budget_allows(&budget, (wj_usage){0}, INSTRUCTIONS, 15900000));
}

static void lukewarm_code_leaves_a_reserve(void **state) {
    (void)state;
    wj_budget budget = {.cores = CORES};
    assert_true(wj_budget_allows(&budget, (wj_usage){.cpu_time = SECOND}, INSTRUCTIONS, HOT));
    assert_false(wj_budget_allows(&budget, (wj_usage){.cpu_time = SECOND}, INSTRUCTIONS, 100));
    assert_true(wj_budget_allows(&budget, (wj_usage){.cpu_time = 3 * SECOND}, INSTRUCTIONS, 100));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_busy_process_gives_seven_percent),
        cmocka_unit_test(a_process_among_others_gives_only_from_its_share),
        cmocka_unit_test(an_idle_core_is_free),
        cmocka_unit_test(a_core_beyond_the_quota_is_not),
        cmocka_unit_test(short_lulls_do_not_open_the_gate),
        cmocka_unit_test(code_that_has_lost_its_cost_needs_no_share),
        cmocka_unit_test(lukewarm_code_leaves_a_reserve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
