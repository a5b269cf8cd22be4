// The reader of 64-bit ELF images. It allocates nothing and trusts nothing: a part that lies
// outside the image reads as missing.
#pragma once

#include "object/bytes.h"

#include <elf.h>

typedef struct {
    wj_bytes image; // It may run on past the ELF file's end.
    Elf64_Ehdr header;
} wj_elf;

bool wj_elf_open(wj_bytes image, wj_elf *elf);

// These give false after the last one.
bool wj_elf_segment(const wj_elf *elf, uint64_t index, Elf64_Phdr *segment);
bool wj_elf_section(const wj_elf *elf, uint64_t index, Elf64_Shdr *section);

wj_bytes wj_elf_contents(const wj_elf *elf, const Elf64_Shdr *section);
const char *wj_elf_section_name(const wj_elf *elf, const Elf64_Shdr *section);
// The contents of the first section of that name.
wj_bytes wj_elf_find_section(const wj_elf *elf, const char *name);

// Where the sections and their table end, or 0 if the image is cut short.
uint64_t wj_elf_file_size(const wj_elf *elf);

// The value of the first such note in a segment.
wj_bytes wj_elf_find_note(const wj_elf *elf, uint32_t type);

typedef struct {
    wj_bytes entries, names;
} wj_elf_symbols;

// A file's full symbol table, or else its dynamic one.
wj_elf_symbols wj_elf_file_symbols(const wj_elf *elf);
// The dynamic symbols of an image whose segments a loader has put at their addresses.
wj_elf_symbols wj_elf_loaded_symbols(const wj_elf *elf);

static inline bool wj_elf_symbol(wj_elf_symbols symbols, uint64_t index, Elf64_Sym *symbol) {
    return wj_bytes_item(symbols.entries, index, symbol, sizeof *symbol);
}

static inline const char *wj_elf_symbol_name(wj_elf_symbols symbols, const Elf64_Sym *symbol) {
    return wj_bytes_string(symbols.names, symbol->st_name);
}
