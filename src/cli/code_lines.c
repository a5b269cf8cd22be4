// An embedded image may be unaligned, so everything is copied out of it.
#include "cli/code_lines.h"

#include "base/util.h"

#include <elf.h>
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
    Elf64_Ehdr header;
    symbol *symbols; // In the order of sections and addresses.
    size_t symbol_count;
    unsigned wave_sizes; // All that the kernels have, ORed together.
} image;

static Elf64_Shdr section_at(const image *elf, size_t number) {
    Elf64_Shdr section = {0};
    if (number < elf->header.e_shnum)
        memcpy(&section, elf->object->bytes + elf->header.e_shoff + number * sizeof section,
               sizeof section);
    return section.sh_type == SHT_NOBITS ? (Elf64_Shdr){0} : section;
}

static Elf64_Shdr symbol_table(const image *elf) {
    Elf64_Shdr table = {0};
    for (size_t i = 0; i < elf->header.e_shnum && table.sh_type != SHT_SYMTAB; i++) {
        Elf64_Shdr section = section_at(elf, i);
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            table = section;
    }
    return table;
}

static const char *name_at(const image *elf, const Elf64_Shdr *names, size_t offset) {
    if (offset >= names->sh_size)
        return "";
    const char *name = (const char *)elf->object->bytes + names->sh_offset + offset;
    return memchr(name, 0, names->sh_size - offset) ? name : "";
}

// Returns 0 unless the symbol is a kernel descriptor.
static unsigned described_wave_size(const image *elf, const Elf64_Sym *entry, const char *name) {
    enum { DESCRIPTOR_BYTES = 64, PROPERTIES_HIGH_BYTE = 57, WAVE32 = 1 << 2 };
    Elf64_Shdr section = section_at(elf, entry->st_shndx);
    uint64_t offset = entry->st_value - section.sh_addr;
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, ".kd") != 0 || offset > section.sh_size ||
        section.sh_size - offset < DESCRIPTOR_BYTES)
        return 0;
    return elf->object->bytes[section.sh_offset + offset + PROPERTIES_HIGH_BYTE] & WAVE32 ? 32 : 64;
}

static int by_place(const void *left, const void *right) {
    const symbol *a = left, *b = right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static void read_symbols(image *elf) {
    Elf64_Shdr table = symbol_table(elf), names = section_at(elf, table.sh_link);
    size_t count = table.sh_size / sizeof(Elf64_Sym);
    elf->symbols = wj_allocate(count + 1, sizeof *elf->symbols);
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym entry;
        memcpy(&entry, elf->object->bytes + table.sh_offset + i * sizeof entry, sizeof entry);
        const char *name = name_at(elf, &names, entry.st_name);
        unsigned wave_size = described_wave_size(elf, &entry, name);
        elf->wave_sizes |= wave_size;
        if (wave_size || ELF64_ST_TYPE(entry.st_info) == STT_FUNC)
            elf->symbols[elf->symbol_count++] =
                (symbol){name, entry.st_value, entry.st_shndx, wave_size};
    }
    qsort(elf->symbols, elf->symbol_count, sizeof *elf->symbols, by_place);
}

// Where kernels differ, other functions get the usual size.
static unsigned wave_size_of(const image *elf, const char *function) {
    if (wj_generation(elf->object->target) == 9 || elf->wave_sizes == 64)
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
    Elf64_Shdr section = section_at(elf, number);
    if (!(section.sh_flags & SHF_EXECINSTR))
        return;
    const uint8_t *code = elf->object->bytes + section.sh_offset;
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
    memcpy(&elf.header, object->bytes, sizeof elf.header);
    read_symbols(&elf);
    for (unsigned i = 0; i < elf.header.e_shnum; i++)
        visit_section(&elf, i, visit, context);
    free(elf.symbols);
}
