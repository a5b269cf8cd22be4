#include "report/subscripts.h"

#include "check/records.h"
#include "ir/ir.h"
#include "report/code_lines.h"
#include "report/subscript_text.h"
#include "report/values.h"
#include "util/util.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { DWARF_SGPR0 = 32, DWARF_SGPRS = 64 };

typedef struct {
    wj_subscript_record record;
    wj_frame place;
    bool starts_place;
    bool is_grouped;
} candidate;

typedef struct {
    wj_module *module;
    FILE *answer;
    bool has_flat_scratch;
    bool has_callers_frame;
    wj_frame place; // These are of the last instruction that was no wait.
    wj_family family;
    bool was_store, was_candidate;
    candidate *list; // In one function.
    size_t count;
} survey;

static bool is_named(Dwarf_Die *die, const wj_subscript_text *text) {
    const char *name = dwarf_diename(die);
    return (dwarf_tag(die) == DW_TAG_variable || dwarf_tag(die) == DW_TAG_formal_parameter) &&
           name && strlen(name) == text->length && memcmp(name, text->name, text->length) == 0;
}

// In the innermost block that has one.
static bool find_variable(Dwarf_Die scope, uint64_t offset, const wj_subscript_text *text,
                          Dwarf_Die *variable) {
    bool found = false, goes_deeper = true;
    for (Dwarf_Die die; goes_deeper && !dwarf_child(&scope, &die);) {
        goes_deeper = false;
        do {
            if (is_named(&die, text)) {
                *variable = die;
                found = true;
            } else if (dwarf_tag(&die) == DW_TAG_lexical_block && dwarf_haspc(&die, offset) > 0) {
                scope = die;
                goes_deeper = true;
            }
        } while (!dwarf_siblingof(&die, &die));
    }
    return found;
}

// More subscripts than these go through a pointer or an operator.
static unsigned count_dimensions(Dwarf_Die *type) {
    unsigned count = 0;
    Dwarf_Die range;
    if (dwarf_tag(type) == DW_TAG_array_type && !dwarf_child(type, &range))
        do
            count++;
        while (!dwarf_siblingof(&range, &range));
    return count;
}

static size_t expression_of(Dwarf_Die *die, unsigned name, uint64_t offset, Dwarf_Op **first) {
    Dwarf_Attribute attribute;
    size_t count;
    bool has_one =
        dwarf_getlocation_addr(dwarf_attr(die, name, &attribute), offset, first, &count, 1) == 1;
    return has_one ? count : 0;
}

// LLVM follows the offset with three operations that name the address space.
static bool find_start(Dwarf_Die *variable, wj_subscript_record *record) {
    Dwarf_Op *operations;
    size_t count = expression_of(variable, DW_AT_location, record->offset, &operations);
    if (!(count == 1 || (count == 4 && operations[3].atom == DW_OP_xderef)) ||
        operations->atom != DW_OP_fbreg)
        return false;
    record->start = (uint32_t)operations->number;
    return true;
}

// A kernel that needs no frame pointer has no base, or says that it is 0.
static bool find_frame(Dwarf_Die *function, wj_subscript_record *record) {
    Dwarf_Op *base;
    record->frame = -1;
    if (!dwarf_hasattr(function, DW_AT_frame_base))
        return true;
    if (expression_of(function, DW_AT_frame_base, record->offset, &base) != 1)
        return false;
    if (base->atom == DW_OP_regx && base->number - DWARF_SGPR0 < DWARF_SGPRS)
        record->frame = (int16_t)(base->number - DWARF_SGPR0);
    return record->frame >= 0 || base->atom == DW_OP_lit0;
}

static bool find_array(wj_module *module, const wj_frame *place, wj_subscript_record *record) {
    wj_subscript_text text;
    Dwarf_Die outer, inner, variable, type, element;
    Dwarf_Word size;
    if (!wj_read_subscript(place, record->is_store, &text) ||
        !wj_functions_at(module, record->offset, &outer, &inner) ||
        !find_variable(inner, record->offset, &text, &variable) || !wj_type_of(&variable, &type) ||
        text.depth > count_dimensions(&type) || dwarf_aggregate_size(&type, &size) ||
        !wj_type_of(&type, &element) ||
        (text.is_changed && dwarf_tag(&element) == DW_TAG_pointer_type))
        return false;
    record->size = (uint32_t)size;
    (void)snprintf(record->name, sizeof record->name, "%.*s", (int)text.length, text.name);
    return find_start(&variable, record) && find_frame(&outer, record);
}

static bool is_same_place(const wj_frame *a, const wj_frame *b) {
    return a->file == b->file && a->line == b->line && a->column == b->column;
}

// An access that a compiler has moved loses its place, and seems to share the one before it. So one
// that does not start a place counts only if it is the only one there. And accesses that have been
// grouped into a clause all get the place of one of them, so none of those counts.
static void finish_function(survey *s) {
    for (const candidate *each = s->list; each < s->list + s->count; each++) {
        bool has_rival = false;
        for (const candidate *other = s->list; other < s->list + s->count; other++)
            has_rival |= other != each && is_same_place(&each->place, &other->place) &&
                         other->record.is_store == each->record.is_store;
        if (!each->is_grouped && (each->starts_place || !has_rival))
            fwrite(&each->record, sizeof each->record, 1, s->answer);
    }
    s->count = 0;
    s->was_candidate = s->has_callers_frame = false;
}

// The register that has a variable private address, or NULL. Spills mostly have none.
static const wj_operand *address_of(const wj_instruction *in) {
    if (in->family == WJ_FAMILY_BUFFER)
        return in->offen && !in->idxen && in->scalar_offset.kind == WJ_OPERAND_CONSTANT
                   ? &in->address
                   : NULL;
    if (in->family != WJ_FAMILY_FLAT && in->family != WJ_FAMILY_SCRATCH)
        return NULL;
    if (in->address.kind == WJ_OPERAND_VGPR)
        return &in->address;
    return in->base.kind == WJ_OPERAND_SGPR && in->base.reg != WJ_REG_NULL ? &in->base : NULL;
}

// A function may restore its caller's frame pointer some way ahead of its last access.
static void follow_frame_pointer(survey *s, const wj_instruction *in) {
    const wj_operand *from = in->src;
    if (in->opcode == WJ_S_SETPC_B64)
        s->has_callers_frame = false;
    else if (in->dst->kind == WJ_OPERAND_SGPR && in->dst->reg == WJ_SREG_FRAME_POINTER)
        s->has_callers_frame =
            from->kind != WJ_OPERAND_CONSTANT &&
            !(from->kind == WJ_OPERAND_SGPR &&
              (from->reg == WJ_SREG_STACK_POINTER || from->reg == WJ_SREG_FRAME_POINTER));
}

static void take_instruction(const wj_code_line *line, void *context) {
    survey *s = context;
    const wj_instruction *in = &line->instruction;
    if (line->label)
        finish_function(s);
    if (!line->is_legal || in->family == WJ_FAMILY_CONTROL)
        return;
    follow_frame_pointer(s, in);
    candidate found = {.place = wj_line_of(s->module, line->address)};
    bool is_store = in->data.kind != WJ_OPERAND_NONE;
    found.starts_place = !is_same_place(&found.place, &s->place);
    found.is_grouped = !found.starts_place && in->family == s->family && is_store == s->was_store;
    if (found.is_grouped && s->was_candidate)
        s->list[s->count - 1].is_grouped = true;
    s->place = found.place;
    s->family = in->family;
    s->was_store = is_store;
    s->was_candidate = false;
    const wj_operand *address = address_of(in);
    found.record =
        (wj_subscript_record){line->address, .is_scaled = !s->has_flat_scratch,
                              .is_store = is_store, .may_be_spill = address == &in->base};
    if (!address || !find_array(s->module, &found.place, &found.record) ||
        (s->has_callers_frame && found.record.frame == WJ_SREG_FRAME_POINTER) ||
        (found.record.may_be_spill && address->reg == found.record.frame))
        return;
    s->was_candidate = true;
    s->list = wj_reallocate(s->list, s->count + 1, sizeof found);
    s->list[s->count++] = found;
}

static void look_for_flat_scratch(const wj_code_line *line, void *context) {
    *(bool *)context |= line->is_legal && line->instruction.family == WJ_FAMILY_SCRATCH;
}

void wj_list_subscripts(const wj_code_object *object, wj_module *module, FILE *answer) {
    survey s = {module, answer, .count = 0};
    wj_visit_instructions(object, look_for_flat_scratch, &s.has_flat_scratch);
    wj_visit_instructions(object, take_instruction, &s);
    finish_function(&s);
    free(s.list);
}
