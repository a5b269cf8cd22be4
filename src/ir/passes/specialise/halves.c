#include "ir/passes/specialise/halves.h"

static wj_form half_of(wj_rewriter *r, wj_id id, wj_id user) {
    const wj_rewritten *value = &r->values[id];
    wj_depend(r->demand, user, value->half.base ? id + WJ_LOW_DWORD : id);
    return value->half.base ? value->half : value->form;
}

wj_form wj_form_from_halves(wj_rewriter *r, const wj_lifted *in, wj_id user) {
    wj_form first = half_of(r, in->argument_ids[0], user);
    return wj_form_derive(&r->g, in->node,
                          (wj_form[3]){first, half_of(r, in->argument_ids[1], user)});
}

bool wj_needs_only_half(const wj_rewriter *r, const wj_lifted *in) {
    const wj_node *node = in->node, *constant = &in->block->nodes[node->arg[1]];
    return r->values[in->argument_ids[0]].half.base && constant->op == WJ_OP_CONSTANT &&
           ((node->op == WJ_OP_AND && constant->imm <= UINT16_MAX) ||
            (node->op == WJ_OP_SHL && constant->imm % 32 >= 16));
}

static bool keeps_high_half(const wj_block *block, wj_value value) {
    const wj_node *node = &block->nodes[value], *mask = &block->nodes[node->arg[1]];
    return node->op == WJ_OP_AND && mask->op == WJ_OP_CONSTANT && mask->imm == 0xffff0000;
}

wj_form wj_derive_half(wj_rewriter *r, const wj_lifted *in) {
    const wj_node *node = in->node;
    wj_id id = in->id + WJ_LOW_DWORD;
    if (node->op == WJ_OP_GET_VECTOR) {
        wj_id source = r->rows[node->imm].id;
        bool has_half = r->values[source].half.base && wj_row_is_whole(r, (unsigned)node->imm);
        return has_half ? half_of(r, source, id) : wj_no_form;
    }
    for (unsigned i = 0; i < 2 && node->op == WJ_OP_OR; i++)
        if (keeps_high_half(in->block, node->arg[i]))
            return half_of(r, in->argument_ids[!i], id);
    bool ignores_high_halves = node->op >= WJ_OP_ADD && node->op <= WJ_OP_SHL;
    if (!ignores_high_halves || wj_needs_only_half(r, in) ||
        !(r->values[in->argument_ids[0]].half.base || r->values[in->argument_ids[1]].half.base))
        return wj_no_form;
    return wj_form_from_halves(r, in, id);
}
