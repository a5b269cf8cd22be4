// A line's code lies in runs, with the calls that are inlined there. The first run is not always
// its beginning: a compiler may work out a piece early, even at -O0, and the code of an earlier
// line then follows. So the point is at the first run after which none does, or else at the last.
#include "report/line_points.h"

#include "check/records.h"
#include "ir/ir.h"
#include "isa/flow.h"
#include "util/util.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Dwarf_Die *scope;
    uint64_t start, end; // Of its latest run.
    bool is_in_run, is_settled;
} copy;

typedef struct {
    wj_module *module;
    const char *file;
    unsigned line;
    copy *copies;
    size_t count;
} search;

static bool has_file(Dwarf_Die *unit, const char *name) {
    Dwarf_Files *files;
    size_t count = 0;
    dwarf_getsrcfiles(unit, &files, &count);
    for (size_t i = 0; i < count; i++) {
        const char *path = dwarf_filesrc(files, i, NULL, NULL);
        if (path && wj_is_file(path, basename(name)))
            return true;
    }
    return false;
}

static const wj_frame *frame_of(const wj_location *location, const Dwarf_Die *scope) {
    for (unsigned i = 0; i < location->frame_count; i++)
        if (location->frames[i].scope == scope)
            return &location->frames[i];
    return NULL;
}

static void end_runs(search *s, const wj_location *location, uint64_t address) {
    for (copy *each = s->copies; each < s->copies + s->count; each++) {
        const wj_frame *frame = each->is_in_run ? frame_of(location, each->scope) : NULL;
        if (!each->is_in_run || (frame && (!frame->line || frame->line == s->line)))
            continue;
        each->is_in_run = false;
        each->is_settled = !frame || frame->line > s->line;
        each->end = address;
    }
}

static void begin_run(search *s, Dwarf_Die *scope, uint64_t address) {
    copy *own = s->copies;
    while (own < s->copies + s->count && own->scope != scope)
        own++;
    if (own == s->copies + s->count) {
        s->copies = wj_reallocate(s->copies, s->count + 1, sizeof *own);
        own = &s->copies[s->count++];
    } else if (own->is_in_run || own->is_settled) {
        return;
    }
    *own = (copy){scope, address, address, .is_in_run = true};
}

// Until its prologue has ended, a function's arguments are not in their places.
static void search_unit(search *s, Dwarf_Die *unit) {
    Dwarf_Lines *rows;
    size_t count = 0;
    dwarf_getsrclines(unit, &rows, &count);
    Dwarf_Die *entered = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address = 0;
        bool ends_sequence = false, ends_prologue = false;
        dwarf_lineaddr(row, &address);
        dwarf_lineendsequence(row, &ends_sequence);
        dwarf_lineprologueend(row, &ends_prologue);
        wj_location location = {0};
        if (!ends_sequence)
            wj_locate(s->module, address, &location);
        end_runs(s, &location, address);
        if (entered && ends_prologue && frame_of(&location, entered))
            begin_run(s, entered, address);
        for (const wj_frame *frame = location.frames;
             frame < location.frames + location.frame_count; frame++) {
            if (frame->line != s->line || !frame->scope || !frame->file ||
                !wj_is_file(frame->file, s->file))
                continue;
            if (!location.offset && !ends_prologue)
                entered = frame->scope;
            else
                begin_run(s, frame->scope, address);
        }
    }
}

// Lanes that went another way come back at the start of a run, by an OR into EXEC.
static uint64_t after_lanes_join(const search *s, const copy *own, wj_target target) {
    size_t count;
    const uint32_t *words = wj_words_at(s->module, own->start, &count);
    uint64_t point = own->start;
    wj_instruction in;
    for (size_t at = 0; own->start + 4 * at < own->end && at < count &&
                        wj_decode(target, WJ_MAX_LANES, words + at, count - at, &in);) {
        uint64_t ways[2];
        wj_ways_from(&in, own->start + 4 * at, ways);
        at += in.word_count;
        bool joins = wj_writes_exec(&in) && (in.opcode == WJ_S_OR_B32 || in.opcode == WJ_S_OR_B64);
        bool is_for_spill = in.opcode == WJ_S_OR_SAVEEXEC_B32 ||
                            in.opcode == WJ_S_OR_SAVEEXEC_B64 || in.opcode == WJ_S_MOV_B32 ||
                            in.opcode == WJ_S_MOV_B64;
        if (joins)
            point = own->start + 4 * at;
        else if (ways[1] || !ways[0] || wj_is_call(&in) || (wj_writes_exec(&in) && !is_for_spill))
            break;
    }
    return point;
}

static wj_line_point point_of(const search *s, const copy *own, wj_target target) {
    wj_line_point point = {after_lanes_join(s, own, target), 0, 0};
    wj_location location;
    wj_locate(s->module, own->start, &location);
    if (location.symbol && wj_is_kernel(s->module, location.symbol)) {
        point.kernel_start = own->start - location.offset;
        point.kernel_end = point.offset + 1;
    }
    return point;
}

void wj_list_line_points(wj_module *module, wj_target target, const char *file, unsigned line,
                         FILE *answer) {
    search s = {module, file, line, NULL, 0};
    bool knows_file = false;
    Dwarf_Die *unit;
    for (size_t i = 0; (unit = wj_unit_of(module, i)); i++) {
        if (has_file(unit, file)) {
            knows_file = true;
            search_unit(&s, unit);
        }
    }
    for (size_t i = 0; i < WJ_MAX(s.count, knows_file); i++) {
        wj_line_point point = s.count ? point_of(&s, &s.copies[i], target) : (wj_line_point){0};
        fwrite(&point, sizeof point, 1, answer);
    }
    free(s.copies);
}
