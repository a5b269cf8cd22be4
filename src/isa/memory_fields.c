// Reads the offsets and flags of memory instructions.
#include "isa/table.h"

static unsigned read_scope(const wj_instruction *instruction, bool is_atomic) {
    enum { AGENT = 2 };
    if (!wj_has_field(instruction, WJ_FIELD_SC1))
        return wj_read_field(instruction, WJ_FIELD_SCOPE);
    unsigned sc1 = wj_read_field(instruction, WJ_FIELD_SC1);
    // An atomic's sc0 says that it returns a value.
    return is_atomic ? AGENT + sc1 : sc1 << 1 | wj_read_field(instruction, WJ_FIELD_SC0);
}

void wj_read_cache_policy(wj_instruction *instruction, bool is_atomic) {
    enum { RETURNS = 1, ATOMIC_STREAMS = 2, STREAMS = 1 };
    unsigned hint = wj_read_field(instruction, WJ_FIELD_HINT);
    instruction->has_scope =
        wj_has_field(instruction, WJ_FIELD_SC1) || wj_has_field(instruction, WJ_FIELD_SCOPE);
    instruction->scope = read_scope(instruction, is_atomic);
    instruction->dlc = wj_read_field(instruction, WJ_FIELD_DLC);
    instruction->glc = wj_read_field(instruction, WJ_FIELD_GLC) ||
                       wj_read_field(instruction, WJ_FIELD_SC0) ||
                       (is_atomic ? hint & RETURNS : instruction->scope);
    instruction->slc = wj_read_field(instruction, WJ_FIELD_SLC) ||
                       wj_read_field(instruction, WJ_FIELD_NT) ||
                       (is_atomic ? hint & ATOMIC_STREAMS : hint == STREAMS);
}

bool wj_decode_memory_fields(wj_instruction *instruction, const wj_row *row) {
    instruction->offset = wj_read_field(instruction, WJ_FIELD_OFFSET);
    instruction->offset1 = wj_read_field(instruction, WJ_FIELD_OFFSET1);
    instruction->gds = wj_read_field(instruction, WJ_FIELD_GDS);
    instruction->lds = wj_read_field(instruction, WJ_FIELD_LDS);
    instruction->tfe = wj_read_field(instruction, WJ_FIELD_TFE);
    instruction->idxen = wj_read_field(instruction, WJ_FIELD_IDXEN);
    instruction->offen = wj_read_field(instruction, WJ_FIELD_OFFEN);
    instruction->data_format = wj_read_field(instruction, WJ_FIELD_DATA_FORMAT);
    instruction->number_format = wj_read_field(instruction, WJ_FIELD_NUMBER_FORMAT);
    wj_read_cache_policy(instruction, row->flags & WJ_ROW_ATOMIC);

    bool moves_data = instruction->offset || instruction->idxen || instruction->offen ||
                      wj_read_field(instruction, WJ_FIELD_NT);
    if (row->family != WJ_FAMILY_DS && row->operand_count == 0 && moves_data)
        return false;
    bool is_load = row->operands[0].is_destination && !(row->flags & WJ_ROW_ATOMIC);
    bool may_use_lds =
        row->flags & WJ_ROW_LDS || wj_forms[instruction->form].fields[WJ_FIELD_LDS].bias;
    bool may_use_gds = row->flags & WJ_ROW_GDS || wj_has_field(instruction, WJ_FIELD_HAS_GDS);
    return (!instruction->lds || may_use_lds) && (!instruction->gds || may_use_gds) &&
           (!instruction->tfe || (is_load && !instruction->lds));
}
