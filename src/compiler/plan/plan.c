#include "compiler/plan/plan.h"

#include "ir/lane_use.h"

#include <stdlib.h>

bool wj_write_merges(const wj_plan *plan, wj_value write) {
    wj_value mask = plan->block->nodes[write].arg[1];
    if (wj_always_holds(&plan->block->nodes[mask]))
        return false;
    return !(plan->nodes[mask].use & WJ_IS_ACTIVE) || !wj_stage_of(plan, write)->skips;
}

void wj_plan_free(wj_plan *plan) {
    free(plan->nodes);
    free(plan->writers);
    free(plan->stages);
    free(plan->order);
}
