#include "ir/lift/modifiers.h"

static bool selects(const wj_operand *operand) {
    return operand->kind != WJ_OPERAND_NONE &&
           (operand->select != WJ_SELECT_DWORD || operand->sext || wj_moves_halves(operand));
}

uint32_t wj_modifiers_of(const wj_instruction *in) {
    uint32_t set = (in->clamp ? WJ_CLAMP : 0) | (in->omod ? WJ_OMOD : 0) |
                   (in->dpp.kind || in->dpp.fetch_inactive || in->dpp.bound_ctrl ? WJ_DPP : 0) |
                   (in->matrix.cbsz ? WJ_CBSZ : 0) | (in->matrix.abid ? WJ_ABID : 0) |
                   (in->matrix.blgp ? WJ_BLGP : 0) | (in->matrix.index_key ? WJ_INDEX_KEY : 0) |
                   (in->gds ? WJ_GDS : 0) | (in->lds ? WJ_LDS : 0) | (in->tfe ? WJ_TFE : 0) |
                   (selects(&in->dst[0]) ? WJ_RESULT_SELECTION : 0) |
                   (in->has_stray_modifier ? WJ_STRAY : 0);
    for (const wj_operand *source = in->src; source < in->src + in->source_count; source++)
        set |= (source->neg || source->neg_hi || source->abs ? wj_signs_of(in, source) : 0) |
               (selects(source) ? wj_selection_of(in, source) : 0);
    return set;
}
