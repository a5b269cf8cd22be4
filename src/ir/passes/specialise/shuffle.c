#include "ir/passes/specialise/shuffle.h"

#include "ir/passes/specialise/items.h"

wj_value wj_guess_shuffle(wj_rewriter *r, wj_value sources) {
    wj_guesser *g = &r->g;
    if (r->demand->exploring || wj_ir_table_of(g->ir, sources))
        return sources;
    wj_evaluation s = {r, .may_guard = wj_uses(g, WJ_PASS_STRIDES) && wj_uses(g, WJ_PASS_AFFINE)};
    wj_lane_table table = {0};
    for (unsigned wave = 0; wave < g->sample->waves; wave++) {
        uint64_t lanes[WJ_MAX_LANES];
        if (!wj_evaluate_wave(&s, sources, wave, lanes))
            return sources;
        for (unsigned lane = 0; lane < g->sample->lanes; lane++) {
            if (wave && table.lane[lane] != lanes[lane] % g->sample->lanes)
                return sources;
            table.lane[lane] = (uint8_t)(lanes[lane] % g->sample->lanes);
        }
    }
    wj_guard_tables(&s);
    return wj_ir_lane_constant(g->ir, &table);
}
