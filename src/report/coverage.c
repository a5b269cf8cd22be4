// A process notes only what has run. The zeros come from reading every instruction of the code
// objects: those that have run, and those in the process's files that it never loaded.
#include "report/coverage.h"

#include "isa/flow.h"
#include "object/file.h"
#include "report/code_lines.h"
#include "util/log.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// What is known of an instruction, by its address in dwords.
enum { RAN = 1, FIRST_WAY = 2, SECOND_WAY = 4 };
typedef struct {
    uint32_t starts_run; // So many bytes from here have run, as far as a change of EXEC.
    uint32_t ran_bytes;  // So many have, whatever EXEC did.
    uint8_t ways;
} mark;

typedef struct {
    const char *path;
    mark *marks;
    uint64_t count;
} marked_object;

typedef struct {
    json_object *files;
    marked_object *objects;
    size_t object_count;
    wj_target_set targets; // That have run something.
    // Of the code object that is being read.
    const marked_object *marked;
    wj_module *module;
    uint64_t run_end, ran_end;
    const char *symbol;
    unsigned branches; // In that function so far.
} survey;

static json_object *member(json_object *parent, const char *key) {
    json_object *found = json_object_object_get(parent, key);
    return found ? found : wj_json_add_object(parent, key);
}

static void raise_to(json_object *parent, const char *key, uint64_t number) {
    if (!json_object_object_get(parent, key) || wj_json_number(parent, key) < number)
        wj_json_add_number(parent, key, number);
}

// lcov's format has no way to quote a line feed.
static json_object *part_of(survey *s, const wj_frame *frame, const char *part) {
    if (!frame->file || !frame->line || *frame->file != '/' || wj_is_installed(frame->file) ||
        strpbrk(frame->file, "\r\n"))
        return NULL;
    return member(member(s->files, frame->file), part);
}

static void note_function(survey *s, const wj_frame *frame, const char *name, bool ran) {
    json_object *functions = name && !strpbrk(name, "\r\n") ? part_of(s, frame, "functions") : NULL;
    if (!functions)
        return;
    json_object *function = member(functions, name);
    uint64_t first = wj_json_number(function, "line");
    if (!first || frame->line < first)
        wj_json_add_number(function, "line", frame->line);
    raise_to(function, "ran", ran);
}

static void note_branch(survey *s, const wj_frame *frame, unsigned state) {
    json_object *branches = frame ? part_of(s, frame, "branches") : NULL;
    char *key = wj_format("%s %u", s->symbol, s->branches++);
    if (branches) {
        json_object *branch = member(branches, key);
        wj_json_add_number(branch, "line", frame->line);
        raise_to(branch, "first", (state & FIRST_WAY) != 0);
        raise_to(branch, "second", (state & SECOND_WAY) != 0);
    }
    free(key);
}

static wj_branch_kind branch_kind_of(const wj_code_line *line) {
    const wj_instruction *in = &line->instruction;
    uint32_t words[1];
    wj_instruction next;
    bool has_next = line->end - line->bytes > (ptrdiff_t)4 * in->word_count;
    if (has_next)
        memcpy(words, line->bytes + (size_t)4 * in->word_count, sizeof words);
    has_next = has_next && wj_decode(in->target, line->wave_size, words, 1, &next);
    return wj_branch_kind_of(in, has_next ? &next : NULL);
}

static unsigned state_of(survey *s, const wj_code_line *line) {
    const marked_object *object = s->marked;
    mark found =
        object && line->address / 4 < object->count ? object->marks[line->address / 4] : (mark){0};
    s->run_end = WJ_MAX(s->run_end, line->address + found.starts_run);
    s->ran_end = WJ_MAX(s->ran_end, line->address + found.ran_bytes);
    bool ran = line->address < WJ_MAX(s->run_end, s->ran_end);
    if (wj_writes_exec(&line->instruction))
        s->run_end = 0;
    return (ran ? RAN : 0) | found.ways;
}

// Padding and what only waits belong to no statement.
static void take_instruction(const wj_code_line *line, void *context) {
    survey *s = context;
    wj_opcode opcode = line->instruction.opcode;
    if (line->label) {
        s->symbol = line->label;
        s->branches = 0;
    }
    if (!line->is_legal || !s->symbol)
        return;
    unsigned state = state_of(s, line);
    if (opcode == WJ_S_NOP || opcode == WJ_S_CODE_END)
        return;
    wj_location location;
    wj_locate(s->module, line->address, &location);
    for (unsigned i = 0; i < location.frame_count; i++) {
        const wj_frame *frame = &location.frames[i];
        json_object *lines = part_of(s, frame, "lines");
        char number[16];
        (void)snprintf(number, sizeof number, "%u", frame->line);
        if (lines)
            raise_to(lines, number, state & RAN);
        note_function(s, frame, i + 1 == location.frame_count ? s->symbol : frame->function,
                      state & RAN);
    }
    if (branch_kind_of(line))
        note_branch(s, location.frame_count ? location.frames : NULL, state);
}

// A program has its code for several targets, and one that has not run stands for the rest.
static void take_object(const wj_code_object *object, void *context) {
    survey *s = context;
    if (object->target == WJ_TARGET_COUNT)
        return;
    if (s->marked || !s->targets)
        s->targets |= UINT64_C(1) << object->target;
    wj_bytes image = object->elf.image;
    if (!wj_target_in(object->target, s->targets) ||
        !wj_elf_find_section(&object->elf, ".debug_line").size)
        return;
    // The module keeps its bytes, and a bundle's are about to be freed.
    s->module =
        wj_module_of(memcpy(wj_allocate(image.size, 1), image.data, image.size), image.size);
    s->run_end = s->ran_end = 0;
    s->symbol = NULL;
    wj_visit_instructions(object, take_instruction, s);
}

static mark *mark_at(survey *s, const wj_journal *journal, wj_code_place place) {
    enum { LARGEST_CODE = 1 << 30 };
    const char *path = wj_text_in(journal, place.file);
    if (!path || place.offset >= LARGEST_CODE)
        return NULL;
    size_t index = 0;
    while (index < s->object_count && strcmp(s->objects[index].path, path) != 0)
        index++;
    if (index == s->object_count) {
        s->objects = wj_reallocate(s->objects, ++s->object_count, sizeof *s->objects);
        s->objects[index] = (marked_object){.path = path};
    }
    marked_object *object = &s->objects[index];
    if (place.offset / 4 >= object->count) {
        uint64_t count = place.offset / 2 + 1;
        object->marks = wj_reallocate(object->marks, count, sizeof(mark));
        memset(object->marks + object->count, 0, (count - object->count) * sizeof(mark));
        object->count = count;
    }
    return &object->marks[place.offset / 4];
}

static void take_marks(survey *s, const wj_journal *journal, json_object *host_files) {
    uint64_t position = 0;
    for (const wj_coverage_record *each;
         (each = wj_next_record(journal, WJ_RECORD_COVERAGE, &position));) {
        const char *path = wj_text_in(journal, each->code.file);
        mark *found = each->what == WJ_COVERS_FILE ? NULL : mark_at(s, journal, each->code);
        if (each->what == WJ_COVERS_FILE && path)
            wj_json_add(host_files, path, NULL);
        else if (found && each->what == WJ_COVERS_CODE)
            found->starts_run = WJ_MAX(found->starts_run, each->number);
        else if (found)
            found->ways |= each->number ? SECOND_WAY : FIRST_WAY;
    }
    position = 0;
    for (const wj_block_record *each;
         (each = wj_next_record(journal, WJ_RECORD_BLOCK, &position));) {
        mark *found = mark_at(s, journal, each->code);
        if (found)
            found->ran_bytes = WJ_MAX(found->ran_bytes, 4 * each->word_count);
    }
}

// Libraries hold gigabytes of code, and seldom any lines for it.
static bool may_have_lines(const char *path) {
    wj_bytes file;
    wj_elf elf;
    if (!wj_map_file(path, &file))
        return false;
    bool may = wj_elf_open(file, &elf) && wj_elf_find_section(&elf, ".hip_fatbin").size &&
               wj_elf_find_section(&elf, ".debug_line").size;
    wj_unmap_file(file);
    return may;
}

json_object *wj_coverage_of(const wj_journals *journals) {
    survey s = {.files = wj_json_object()};
    json_object *host_files = wj_json_object();
    for (size_t i = 0; i < journals->count; i++)
        take_marks(&s, journals->list[i], host_files);
    for (size_t i = 0; i < s.object_count; i++) {
        s.marked = &s.objects[i];
        wj_visit_code_objects(s.marked->path, take_object, &s);
        free(s.marked->marks);
    }
    s.marked = NULL;
    json_object_iter each;
    json_object_object_foreachC(host_files, each) if (may_have_lines(each.key))
        wj_visit_code_objects(each.key, take_object, &s);
    json_object_put(host_files);
    free(s.objects);
    return s.files;
}

typedef struct {
    const char *key;
    json_object *value;
    uint64_t line;
    size_t index;
} entry;

static int by_line(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                              : (a->index > b->index) - (a->index < b->index);
}

// Free them.
static entry *sorted(json_object *source, const char *part, size_t *count) {
    json_object *all = member(source, part);
    entry *list = wj_allocate((size_t)json_object_object_length(all) + 1, sizeof *list);
    *count = 0;
    json_object_iter each;
    json_object_object_foreachC(all, each) {
        bool is_line = !json_object_is_type(each.val, json_type_object);
        list[*count] = (entry){
            each.key, each.val,
            is_line ? strtoull(each.key, NULL, 10) : wj_json_number(each.val, "line"), *count};
        ++*count;
    }
    qsort(list, *count, sizeof *list, by_line);
    return list;
}

static void write_functions(FILE *file, json_object *source) {
    size_t count, hit = 0;
    entry *list = sorted(source, "functions", &count);
    for (const entry *each = list; each < list + count; each++)
        fprintf(file, "FN:%" PRIu64 ",%s\n", each->line, each->key);
    for (const entry *each = list; each < list + count; each++) {
        hit += wj_json_number(each->value, "ran");
        fprintf(file, "FNDA:%" PRIu64 ",%s\n", wj_json_number(each->value, "ran"), each->key);
    }
    fprintf(file, "FNF:%zu\nFNH:%zu\n", count, hit);
    free(list);
}

// A dash is for a branch on a line that never ran. The blocks are numbered above a compiler's, so
// that they stay apart from the host's where a function is both's.
static void write_branches(FILE *file, json_object *source) {
    enum { FIRST_BLOCK = 1000 };
    static const char *const ways[] = {"first", "second"};
    size_t count, hit = 0;
    entry *list = sorted(source, "branches", &count);
    for (size_t i = 0, block = 0; i < count; i++) {
        block = i && list[i].line == list[i - 1].line ? block + 1 : FIRST_BLOCK;
        bool ran = wj_json_number(member(source, "lines"), wj_json_text(list[i].value, "line"));
        for (unsigned way = 0; way < 2; way++) {
            hit += wj_json_number(list[i].value, ways[way]);
            fprintf(file, "BRDA:%" PRIu64 ",%zu,%u,%s\n", list[i].line, block, way,
                    ran ? wj_json_text(list[i].value, ways[way]) : "-");
        }
    }
    fprintf(file, "BRF:%zu\nBRH:%zu\n", 2 * count, hit);
    free(list);
}

static void write_lines(FILE *file, json_object *source) {
    size_t count, hit = 0;
    entry *list = sorted(source, "lines", &count);
    for (const entry *each = list; each < list + count; each++) {
        hit += json_object_get_uint64(each->value);
        fprintf(file, "DA:%s,%s\n", each->key, json_object_get_string(each->value));
    }
    fprintf(file, "LF:%zu\nLH:%zu\n", count, hit);
    free(list);
}

void wj_write_lcov(FILE *file, json_object *coverage) {
    if (!json_object_object_length(coverage))
        wj_log("the coverage is empty, since no device code has lines of the program's own; build "
               "it with -g or -gline-tables-only");
    json_object_iter each;
    json_object_object_foreachC(coverage, each) {
        fprintf(file, WJ_LCOV_START "%s\n", each.key);
        write_functions(file, each.val);
        write_branches(file, each.val);
        write_lines(file, each.val);
        fputs("end_of_record\n", file);
    }
}
