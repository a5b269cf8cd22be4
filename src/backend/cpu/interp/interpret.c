// Some hosts, above all under hypervisors, predict only that an indirect call goes where it went
// last time. A loop around one call would then mispredict nearly every step. So there are many
// calls, and each phase starts at its own: in a hot loop, every call keeps to one handler.
#include "backend/cpu/interp/interpret.h"

#include <stdatomic.h>

enum { GROUPS = 64, CALLS_IN_A_GROUP = 16 };

unsigned wj_reserve_calls(unsigned count) {
    static atomic_uint next;
    return atomic_fetch_add(&next, (count + CALLS_IN_A_GROUP - 1) / CALLS_IN_A_GROUP) % GROUPS;
}

#define FOUR(code) code code code code
#define CALL                                                                                       \
    if (!(step = step->run(wave, step)))                                                           \
        return;
#define GROUP(n)                                                                                   \
    case n: FOUR(FOUR(CALL)) __attribute__((fallthrough));
#define FOUR_GROUPS(n) GROUP(4 * (n)) GROUP(4 * (n) + 1) GROUP(4 * (n) + 2) GROUP(4 * (n) + 3)
#define SIXTEEN_GROUPS(n)                                                                          \
    FOUR_GROUPS(4 * (n)) FOUR_GROUPS(4 * (n) + 1) FOUR_GROUPS(4 * (n) + 2) FOUR_GROUPS(4 * (n) + 3)

#ifndef __clang__ // Equal tails would be merged, and the many calls would be one again.
__attribute__((optimize("no-crossjumping", "no-tree-tail-merge")))
#endif
// NOLINTNEXTLINE(readability-function-size): it is one statement, repeated.
void wj_run_steps(wj_wave *wave, const wj_step *step, unsigned first_call) {
    for (unsigned first = first_call;; first = 0) {
        switch (first) {
            SIXTEEN_GROUPS(0) SIXTEEN_GROUPS(1) SIXTEEN_GROUPS(2) SIXTEEN_GROUPS(3) default : break;
        }
    }
}
