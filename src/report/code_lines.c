#include "report/code_lines.h"

#include "util/util.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    uint64_t address;
    unsigned section;
    unsigned wave_size; // Of a kernel descriptor; 0 for a function.
} symbol;

typedef struct {
    const wj_code_object *object;
    symbol *symbols; // In the order of sections and addresses.
    size_t symbol_count;
    unsigned wave_sizes; // All that the kernels have, ORed together.
} image;

// Returns 0 unless the symbol is a kernel descriptor.
static unsigned described_wave_size(const wj_elf *elf, const Elf64_Sym *entry, const char *name) {
    enum { DESCRIPTOR_BYTES = 64, PROPERTIES_HIGH_BYTE = 57, WAVE32 = 1 << 2 };
    Elf64_Shdr section;
    uint8_t descriptor[DESCRIPTOR_BYTES];
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, ".kd") != 0 || !wj_elf_section(elf, entry->st_shndx, &section) ||
        !wj_bytes_read(wj_elf_contents(elf, &section), entry->st_value - section.sh_addr,
                       descriptor, sizeof descriptor))
        return 0;
    return descriptor[PROPERTIES_HIGH_BYTE] & WAVE32 ? 32 : 64;
}

static int by_place(const void *left, const void *right) {
    const symbol *a = left, *b = right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static void read_symbols(image *elf) {
    wj_elf_symbols table = wj_elf_file_symbols(&elf->object->elf);
    Elf64_Sym entry;
    elf->symbols = wj_allocate(table.entries.size / sizeof entry + 1, sizeof *elf->symbols);
    for (size_t i = 0; wj_elf_symbol(table, i, &entry); i++) {
        const char *name = wj_elf_symbol_name(table, &entry);
        unsigned wave_size = described_wave_size(&elf->object->elf, &entry, name);
        elf->wave_sizes |= wave_size;
        if (wave_size || ELF64_ST_TYPE(entry.st_info) == STT_FUNC)
            elf->symbols[elf->symbol_count++] =
                (symbol){name, entry.st_value, entry.st_shndx, wave_size};
    }
    qsort(elf->symbols, elf->symbol_count, sizeof *elf->symbols, by_place);
}

// Where kernels differ, other functions get the usual size.
static unsigned wave_size_of(const image *elf, const char *function) {
    if (!wj_facts[elf->object->target].wave32 || elf->wave_sizes == 64)
        return 64;
    size_t length = function ? strlen(function) : 0;
    for (size_t i = 0; function && elf->wave_sizes & 64 && i < elf->symbol_count; i++) {
        const symbol *other = &elf->symbols[i];
        if (other->wave_size && strncmp(other->name, function, length) == 0 &&
            strcmp(other->name + length, ".kd") == 0)
            return other->wave_size;
    }
    return 32;
}

static void visit_function(wj_target target, wj_code_line *line, wj_line_visitor *visit,
                           void *context) {
    while (line->end - line->bytes >= 4) {
        uint32_t words[WJ_MAX_INSTRUCTION_WORDS];
        size_t count = WJ_MIN((size_t)(line->end - line->bytes) / 4, WJ_COUNT(words));
        memcpy(words, line->bytes, count * 4);
        line->is_legal = wj_decode(target, line->wave_size, words, count, &line->instruction);
        if (!line->is_legal)
            line->instruction =
                (wj_instruction){.target = target, .word_count = 1, .words = {words[0]}};
        visit(line, context);
        size_t length = line->instruction.word_count * sizeof *words;
        line->label = NULL;
        line->bytes += length;
        line->address += length;
    }
}

static void visit_section(const image *elf, unsigned number, wj_line_visitor *visit,
                          void *context) {
    Elf64_Shdr section;
    if (!wj_elf_section(&elf->object->elf, number, &section) || !(section.sh_flags & SHF_EXECINSTR))
        return;
    const uint8_t *code = wj_elf_contents(&elf->object->elf, &section).data;
    if (!code)
        return;
    const char *label = NULL;
    uint64_t start = 0;
    for (size_t i = 0; i <= elf->symbol_count; i++) {
        const symbol *next = &elf->symbols[i];
        bool is_last = i == elf->symbol_count;
        uint64_t end = is_last ? section.sh_size : next->address - section.sh_addr;
        if (!is_last && (next->section != number || end < start || end > section.sh_size))
            continue;
        wj_code_line line = {
            .address = section.sh_addr + start,
            .label = label,
            .wave_size = wave_size_of(elf, label),
            .bytes = code + start,
            .end = code + end,
        };
        visit_function(elf->object->target, &line, visit, context);
        label = next->name;
        start = end;
    }
}

void wj_visit_instructions(const wj_code_object *object, wj_line_visitor *visit, void *context) {
    image elf = {.object = object};
    read_symbols(&elf);
    for (unsigned i = 0; i < object->elf.header.e_shnum; i++)
        visit_section(&elf, i, visit, context);
    free(elf.symbols);
}
