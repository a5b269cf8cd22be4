#include "report/variables.h"

#include "ir/ir.h"
#include "isa/isa.h"
#include "report/escape.h"
#include "report/subscript_text.h"
#include "report/values.h"
#include "util/pattern.h"
#include "util/util.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FUNCTIONS = 8,
    DEEPEST_BLOCK = 64,
    LARGEST_VALUE = 1 << 20,
    PROLOGUE_INSTRUCTIONS = 16
};

void wj_drop_frames_within(wj_location *location, unsigned line) {
    unsigned inner = 0;
    while (inner < location->frame_count && location->frames[inner].line != line)
        inner++;
    if (!line || inner == location->frame_count)
        return;
    location->frame_count -= inner;
    memmove(location->frames, location->frames + inner, location->frame_count * sizeof(wj_frame));
}

// A function whose variables need it rounds its frame pointer up, by an AND.
static uint32_t frame_alignment(wj_module *module, const wj_lane_record *lane, uint64_t entry) {
    size_t count, at = 0;
    const uint32_t *words = wj_words_at(module, entry, &count);
    wj_instruction in;
    for (unsigned i = 0; i < PROLOGUE_INSTRUCTIONS && at < count &&
                         wj_decode(lane->target, lane->lanes, words + at, count - at, &in);
         i++, at += in.word_count)
        if (in.opcode == WJ_S_AND_B32 && in.dst->kind == WJ_OPERAND_SGPR &&
            in.dst->reg == WJ_SREG_FRAME_POINTER)
            return WJ_MAX(-(uint32_t)in.src[1].value, 1);
    return 1;
}

// Compiled code does not keep the frame pointer in its place, so the frame is found from the call.
static wj_lane_frame frame_of(wj_module *module, const wj_lane_record *lane, unsigned level,
                              const wj_location *location) {
    uint64_t offset = lane->frames[level].offset, entry = offset - location->offset;
    wj_lane_frame frame = {lane, offset, lane->has_registers && !level, .has_base = true};
    if (level + 1 == lane->depth) {
        frame.has_base = entry == lane->kernel;
    } else {
        uint64_t base =
            wj_round_up(lane->frames[level].stack_pointer, frame_alignment(module, lane, entry));
        frame.base = (uint32_t)(base / (lane->scales_stack ? lane->lanes : 1));
    }
    return frame;
}

// Newer compilers give such a variable no location at all.
static bool is_declared_in_lds(Dwarf_Die *variable, const wj_frame *function) {
    int line = 0;
    dwarf_decl_line(variable, &line);
    return function->file && !dwarf_hasattr(variable, DW_AT_location) &&
           wj_matches_any("__shared__\n__local \n", wj_source_line(function->file, (unsigned)line));
}

// Says whether there was a value.
static bool put_variable(FILE *file, const wj_lane_frame *frame, const wj_frame *function,
                         Dwarf_Die *variable) {
    static const char *const excuses[] = {
        [WJ_IS_OPTIMISED_OUT] = WJ_OPTIMISED_OUT,
        [WJ_IS_IN_REGISTER] = "<in a register; see --engine interpreter>",
        [WJ_IS_ELSEWHERE] = "<in memory that was not kept>",
        [WJ_IS_IN_LDS] = "<in LDS>",
    };
    Dwarf_Die type;
    size_t size = wj_type_of(variable, &type) ? WJ_MIN(wj_size_of(&type), LARGEST_VALUE) : 0;
    wj_contents contents = {wj_allocate(size + 1, 1), wj_allocate(size + 1, sizeof(bool)), size};
    wj_whereabouts found = wj_read_variable(frame, variable, contents);
    if (found == WJ_IS_OPTIMISED_OUT && is_declared_in_lds(variable, function))
        found = WJ_IS_IN_LDS;
    if (found == WJ_IS_IN_REGISTER && frame->lane->has_registers) // It is a caller's.
        found = WJ_IS_OPTIMISED_OUT;
    if (found || !size)
        fputs(found ? excuses[found] : "<of a type that has no size>", file);
    else
        wj_put_value(file, frame->lane, &type, contents);
    free(contents.bytes);
    free(contents.is_known);
    return !found && size;
}

// The elements of a parameter pack share its name.
static char *name_for(json_object *values, Dwarf_Die *variable) {
    char *plain = wj_escaped(dwarf_diename(variable) ?: "<unnamed>", WJ_FOR_JSON),
         *name = wj_format("%s", plain);
    bool may_hide = dwarf_tag(variable) == DW_TAG_variable && dwarf_diename(variable);
    for (unsigned i = 2; !may_hide && json_object_object_get_ex(values, name, NULL); i++) {
        free(name);
        name = wj_format("%s#%u", plain, i);
    }
    free(plain);
    return name;
}

// One that is declared further down holds nothing yet, nor does one of a line that is only
// beginning. Within its line there is no telling.
static void add_variable(json_object *values, const wj_lane_frame *frame, const wj_frame *function,
                         Dwarf_Die *variable) {
    int tag = dwarf_tag(variable), line = 0;
    dwarf_decl_line(variable, &line);
    const char *own_name = dwarf_diename(variable);
    bool is_doubtful = tag == DW_TAG_variable && (unsigned)line == function->line;
    if (tag == DW_TAG_formal_parameter ? !own_name
                                       : tag != DW_TAG_variable || !line ||
                                             (function->line && (unsigned)line > function->line))
        return;
    if (is_doubtful &&
        (frame->lane->line || (own_name && json_object_object_get_ex(values, own_name, NULL))))
        return;
    char *text = NULL, *name = name_for(values, variable);
    size_t length;
    FILE *file = wj_require_memory(open_memstream(&text, &length));
    if (put_variable(file, frame, function, variable) && is_doubtful)
        fputs(" <perhaps not set yet>", file);
    fclose(file);
    wj_add_name(values, name, text);
    free(name);
    free(text);
}

// An inner block's variable replaces one of its name.
static void add_function(json_object *list, const wj_lane_frame *frame, const wj_frame *function) {
    json_object *values = wj_json_object();
    Dwarf_Die scope = *function->scope, each, inner;
    for (unsigned depth = 0; depth < DEEPEST_BLOCK; depth++, scope = inner) {
        bool goes_deeper = false;
        for (int ended = dwarf_child(&scope, &each); !ended;
             ended = dwarf_siblingof(&each, &each)) {
            add_variable(values, frame, function, &each);
            if (dwarf_tag(&each) == DW_TAG_lexical_block && dwarf_haspc(&each, frame->offset) > 0) {
                inner = each;
                goes_deeper = true;
            }
        }
        if (!goes_deeper)
            break;
    }
    if (!json_object_object_length(values)) {
        json_object_put(values);
        return;
    }
    json_object *added = wj_json_add_object(list, NULL);
    wj_add_name(added, "function", function->function);
    wj_json_add_number(added, "lane", frame->lane->lane);
    wj_json_add(added, "values", values);
}

static void add_functions(json_object *list, wj_module *module, const wj_lane_record *lane,
                          bool of_installed) {
    size_t most = lane->line ? 1 : MOST_FUNCTIONS;
    for (unsigned level = 0; level < lane->depth; level++) {
        wj_location location;
        wj_locate(module, lane->frames[level].offset, &location);
        wj_drop_frames_within(&location, lane->line);
        wj_lane_frame frame = frame_of(module, lane, level, &location);
        for (const wj_frame *each = location.frames; each < location.frames + location.frame_count;
             each++) {
            if (!each->scope || (!of_installed && each->file && wj_is_installed(each->file)))
                continue;
            add_function(list, &frame, each);
            if (!--most)
                return;
        }
    }
}

// The functions of installed headers are left out, unless there are no others.
void wj_add_variables(json_object *place, wj_module *module, const wj_lane_record *lane) {
    json_object *list = wj_json_array();
    if (!lane->line)
        add_functions(list, module, lane, false);
    if (!json_object_array_length(list))
        add_functions(list, module, lane, true);
    if (json_object_array_length(list))
        wj_json_add(place, "variables", list);
    else
        json_object_put(list);
}
