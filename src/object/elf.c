#include "object/elf.h"

#include "util/util.h"

bool wj_elf_open(wj_bytes image, wj_elf *elf) {
    elf->image = image;
    return wj_bytes_read(image, 0, &elf->header, sizeof elf->header) &&
           memcmp(elf->header.e_ident, ELFMAG, SELFMAG) == 0 &&
           elf->header.e_ident[EI_CLASS] == ELFCLASS64;
}

bool wj_elf_segment(const wj_elf *elf, uint64_t index, Elf64_Phdr *segment) {
    wj_bytes table = wj_bytes_from(elf->image, elf->header.e_phoff);
    return index < elf->header.e_phnum && wj_bytes_item(table, index, segment, sizeof *segment);
}

bool wj_elf_section(const wj_elf *elf, uint64_t index, Elf64_Shdr *section) {
    wj_bytes table = wj_bytes_from(elf->image, elf->header.e_shoff);
    return index < elf->header.e_shnum && wj_bytes_item(table, index, section, sizeof *section);
}

wj_bytes wj_elf_contents(const wj_elf *elf, const Elf64_Shdr *section) {
    uint64_t size = section->sh_type == SHT_NOBITS ? 0 : section->sh_size;
    return wj_bytes_part(elf->image, section->sh_offset, size);
}

static wj_bytes contents_at(const wj_elf *elf, uint64_t index) {
    Elf64_Shdr section;
    return wj_elf_section(elf, index, &section) ? wj_elf_contents(elf, &section) : (wj_bytes){0};
}

const char *wj_elf_section_name(const wj_elf *elf, const Elf64_Shdr *section) {
    return wj_bytes_string(contents_at(elf, elf->header.e_shstrndx), section->sh_name);
}

wj_bytes wj_elf_find_section(const wj_elf *elf, const char *name) {
    Elf64_Shdr section;
    for (uint64_t i = 0; wj_elf_section(elf, i, &section); i++)
        if (strcmp(wj_elf_section_name(elf, &section), name) == 0)
            return wj_elf_contents(elf, &section);
    return (wj_bytes){0};
}

uint64_t wj_elf_file_size(const wj_elf *elf) {
    Elf64_Shdr section;
    uint64_t table_size = elf->header.e_shnum * sizeof section;
    if (!wj_bytes_hold(elf->image, elf->header.e_shoff, table_size))
        return 0;
    uint64_t end = elf->header.e_shoff + table_size;
    for (uint64_t i = 0; wj_elf_section(elf, i, &section); i++) {
        if (section.sh_type == SHT_NOBITS)
            continue;
        if (!wj_bytes_hold(elf->image, section.sh_offset, section.sh_size))
            return 0;
        end = WJ_MAX(end, section.sh_offset + section.sh_size);
    }
    return end < sizeof elf->header ? 0 : end;
}

static wj_bytes find_in_notes(wj_bytes notes, uint32_t type) {
    Elf64_Nhdr note;
    for (uint64_t at = 0; wj_bytes_read(notes, at, &note, sizeof note);) {
        uint64_t value = at + sizeof note + wj_round_up(note.n_namesz, 4);
        if (note.n_type == type)
            return wj_bytes_part(notes, value, note.n_descsz);
        at = value + wj_round_up(note.n_descsz, 4);
    }
    return (wj_bytes){0};
}

wj_bytes wj_elf_find_note(const wj_elf *elf, uint32_t type) {
    wj_bytes value = {0};
    Elf64_Phdr segment;
    for (uint64_t i = 0; !value.size && wj_elf_segment(elf, i, &segment); i++) {
        wj_bytes notes = wj_bytes_from(elf->image, segment.p_offset);
        notes.size = WJ_MIN(notes.size, segment.p_filesz);
        if (segment.p_type == PT_NOTE)
            value = find_in_notes(notes, type);
    }
    return value;
}

wj_elf_symbols wj_elf_file_symbols(const wj_elf *elf) {
    Elf64_Shdr table = {0}, section;
    for (uint64_t i = 0; table.sh_type != SHT_SYMTAB && wj_elf_section(elf, i, &section); i++)
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            table = section;
    return (wj_elf_symbols){wj_elf_contents(elf, &table), contents_at(elf, table.sh_link)};
}

// Gives 0 if the loaded image has no such entry.
static uint64_t dynamic_value(const wj_elf *elf, int64_t tag) {
    Elf64_Phdr segment;
    Elf64_Dyn entry;
    wj_bytes table = {0};
    for (uint64_t i = 0; !table.size && wj_elf_segment(elf, i, &segment); i++)
        if (segment.p_type == PT_DYNAMIC)
            table = wj_bytes_from(elf->image, segment.p_vaddr);
    for (uint64_t i = 0; wj_bytes_item(table, i, &entry, sizeof entry) && entry.d_tag; i++)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

wj_elf_symbols wj_elf_loaded_symbols(const wj_elf *elf) {
    uint64_t entries = dynamic_value(elf, DT_SYMTAB), names = dynamic_value(elf, DT_STRTAB);
    uint64_t hash = dynamic_value(elf, DT_HASH);
    // With no hash table to count them, the names, which linkers put later, give a bound.
    uint64_t size = names > entries ? names - entries : 0;
    uint32_t buckets_and_chains[2];
    if (hash && wj_bytes_read(elf->image, hash, buckets_and_chains, sizeof buckets_and_chains))
        size = buckets_and_chains[1] * sizeof(Elf64_Sym);
    wj_elf_symbols symbols = {wj_bytes_from(elf->image, entries), wj_bytes_from(elf->image, names)};
    symbols.entries.size = WJ_MIN(symbols.entries.size, size);
    return symbols;
}
