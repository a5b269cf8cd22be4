#include "compiler/process/link.h"

#include "compiler/compile.h"
#include "object/elf.h"
#include "util/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOT_PLACED UINT64_MAX
#define FAIL(self, ...) ((void)snprintf((self)->problem, WJ_PROBLEM_BYTES, __VA_ARGS__), false)
#define DAMAGED(self) FAIL(self, "the object file is damaged")
#define KIND(type, bytes) [type] = {#type, bytes}

// A relocation with no bytes is known only by name.
static const struct {
    const char *name;
    unsigned bytes;
} kinds[R_X86_64_NUM] = {
    KIND(R_X86_64_PC32, 4),
    KIND(R_X86_64_PLT32, 4),
    KIND(R_X86_64_PC64, 8),
    KIND(R_X86_64_64, 0),
    KIND(R_X86_64_32, 0),
    KIND(R_X86_64_32S, 0),
    KIND(R_X86_64_GOTPCREL, 0),
    KIND(R_X86_64_GOTPCRELX, 0),
    KIND(R_X86_64_GOTOFF64, 0),
    KIND(R_X86_64_GOTPC64, 0),
    KIND(R_X86_64_REX_GOTPCRELX, 0),
};

typedef struct {
    Elf64_Shdr header;
    const char *name;
    wj_bytes contents;
    uint64_t place; // In the blob.
} section;

typedef struct {
    section *sections;
    unsigned count;
    wj_elf_symbols symbols;
    wj_blob *blob;
    char *problem;
} linker;

static bool read_sections(linker *self, wj_bytes object) {
    wj_elf elf;
    if (!wj_elf_open(object, &elf))
        return FAIL(self, "the object is not an ELF file");
    if (elf.header.e_type != ET_REL || elf.header.e_machine != EM_X86_64)
        return FAIL(self, "the object is not relocatable x86-64 code");
    if (!wj_elf_file_size(&elf))
        return DAMAGED(self);
    self->count = elf.header.e_shnum;
    self->sections = wj_allocate(self->count, sizeof *self->sections);
    self->symbols = wj_elf_file_symbols(&elf);
    for (unsigned i = 0; i < self->count; i++) {
        section *each = &self->sections[i];
        wj_elf_section(&elf, i, &each->header);
        each->name = wj_elf_section_name(&elf, &each->header);
        each->contents = wj_elf_contents(&elf, &each->header);
    }
    return true;
}

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool place_sections(linker *self) {
    uint64_t end = 0;
    for (section *each = self->sections; each < self->sections + self->count; each++) {
        const Elf64_Shdr *header = &each->header;
        each->place = NOT_PLACED;
        // Nothing unwinds through compiled code.
        if (!(header->sh_flags & SHF_ALLOC) || !header->sh_size || header->sh_type == SHT_NOTE ||
            starts_with(each->name, ".eh_frame"))
            continue;
        if (header->sh_type != SHT_PROGBITS || header->sh_flags & SHF_WRITE ||
            !(starts_with(each->name, ".text") || starts_with(each->name, ".rodata")))
            return FAIL(self, "section %s is neither code nor constants", each->name);
        if (header->sh_addralign > WJ_CODE_ALIGNMENT)
            return FAIL(self, "section %s needs an alignment of %lu", each->name,
                        header->sh_addralign);
        each->place = wj_round_up(end, WJ_MAX(header->sh_addralign, 1));
        end = each->place + header->sh_size;
    }
    if (end > WJ_LARGEST_PART)
        return FAIL(self, "the code is too large");
    *self->blob = (wj_blob){.bytes = wj_allocate(end, 1), .size = (uint32_t)end};
    for (const section *each = self->sections; each < self->sections + self->count; each++)
        if (each->place != NOT_PLACED)
            memcpy(self->blob->bytes + each->place, each->contents.data, each->contents.size);
    return true;
}

static const char *name_of(const linker *self, const Elf64_Sym *symbol) {
    if (ELF64_ST_TYPE(symbol->st_info) == STT_SECTION && symbol->st_shndx < self->count)
        return self->sections[symbol->st_shndx].name;
    return wj_elf_symbol_name(self->symbols, symbol);
}

static uint64_t place_of(const linker *self, const Elf64_Sym *symbol) {
    if (symbol->st_shndx >= self->count || self->sections[symbol->st_shndx].place == NOT_PLACED)
        return NOT_PLACED;
    return self->sections[symbol->st_shndx].place + symbol->st_value;
}

static bool relocate(linker *self, const section *target, const Elf64_Rela *relocation) {
    Elf64_Sym symbol;
    if (!wj_elf_symbol(self->symbols, ELF64_R_SYM(relocation->r_info), &symbol))
        return DAMAGED(self);
    if (place_of(self, &symbol) == NOT_PLACED)
        return FAIL(self, "the code refers to %s, which it does not hold", name_of(self, &symbol));
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    if (type >= WJ_COUNT(kinds) || !kinds[type].name)
        return FAIL(self, "relocation %u of %s is unknown", type, name_of(self, &symbol));
    unsigned bytes = kinds[type].bytes;
    if (!bytes)
        return FAIL(self, "relocation %s of %s is not supported", kinds[type].name,
                    name_of(self, &symbol));
    if (target->header.sh_size < bytes || relocation->r_offset > target->header.sh_size - bytes)
        return DAMAGED(self);
    uint64_t at = target->place + relocation->r_offset;
    int64_t distance = (int64_t)(place_of(self, &symbol) + (uint64_t)relocation->r_addend - at);
    if (bytes == sizeof(int32_t) && distance != (int32_t)distance)
        return FAIL(self, "%s is out of reach", name_of(self, &symbol));
    memcpy(self->blob->bytes + at, &distance, bytes);
    return true;
}

static bool relocate_all(linker *self) {
    for (const section *table = self->sections; table < self->sections + self->count; table++) {
        if (table->header.sh_type != SHT_RELA && table->header.sh_type != SHT_REL)
            continue;
        if (table->header.sh_type == SHT_REL || table->header.sh_info >= self->count)
            return DAMAGED(self);
        const section *target = &self->sections[table->header.sh_info];
        if (target->place == NOT_PLACED)
            continue;
        Elf64_Rela relocation;
        for (uint64_t i = 0; wj_bytes_item(table->contents, i, &relocation, sizeof relocation); i++)
            if (!relocate(self, target, &relocation))
                return false;
    }
    return true;
}

static bool find_entry(linker *self) {
    Elf64_Sym symbol;
    for (uint64_t i = 0; wj_elf_symbol(self->symbols, i, &symbol); i++) {
        if (strcmp(name_of(self, &symbol), WJ_UNIT_SYMBOL) == 0 &&
            place_of(self, &symbol) < self->blob->size) {
            self->blob->entry = (uint32_t)place_of(self, &symbol);
            return true;
        }
    }
    return FAIL(self, "the object has no function named " WJ_UNIT_SYMBOL);
}

bool wj_link(const void *object, size_t size, wj_blob *blob, char problem[WJ_PROBLEM_BYTES]) {
    linker self = {.blob = blob, .problem = problem};
    *blob = (wj_blob){0};
    bool linked = read_sections(&self, (wj_bytes){object, size}) && place_sections(&self) &&
                  relocate_all(&self) && find_entry(&self);
    free(self.sections);
    if (!linked) {
        free(blob->bytes);
        *blob = (wj_blob){0};
    }
    return linked;
}
