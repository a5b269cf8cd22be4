// The loader copies a code object's segments into one allocation, ELF header first, so its dynamic
// symbols can be read in place. A kernel may have written anything there, so every read is bounded.
#include "object/loaded.h"

#include "base/demangle.h"
#include "base/util.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOAD_ALIGNMENT 4096
#define DESCRIPTOR_SUFFIX ".kd"

typedef struct {
    const uint8_t *bytes;
    uint64_t size;
} image;

typedef struct {
    uint64_t symbols;
    uint64_t strings;
    uint64_t hash;
} tables;

static bool read_at(image from, uint64_t offset, void *to, size_t size) {
    if (offset > from.size || size > from.size - offset)
        return false;
    memcpy(to, from.bytes + offset, size);
    return true;
}

static tables read_dynamic(image object, uint64_t offset) {
    tables found = {0};
    Elf64_Dyn entry;
    for (; read_at(object, offset, &entry, sizeof entry) && entry.d_tag; offset += sizeof entry) {
        if (entry.d_tag == DT_SYMTAB)
            found.symbols = entry.d_un.d_ptr;
        else if (entry.d_tag == DT_STRTAB)
            found.strings = entry.d_un.d_ptr;
        else if (entry.d_tag == DT_HASH)
            found.hash = entry.d_un.d_ptr;
    }
    return found;
}

static tables find_tables(image object, const Elf64_Ehdr *header) {
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (read_at(object, header->e_phoff + i * sizeof segment, &segment, sizeof segment) &&
            segment.p_type == PT_DYNAMIC)
            return read_dynamic(object, segment.p_vaddr);
    }
    return (tables){0};
}

static uint64_t count_symbols(image object, tables in) {
    uint32_t buckets_and_chains[2];
    if (in.hash && read_at(object, in.hash, buckets_and_chains, sizeof buckets_and_chains))
        return buckets_and_chains[1];
    // With no hash table to say, the strings, which linkers put later, give a bound.
    return in.strings > in.symbols ? (in.strings - in.symbols) / sizeof(Elf64_Sym) : 0;
}

// Finds the symbol that starts at or covers `*offset`, and makes that relative to it.
static const char *find_symbol(image object, tables in, uint64_t *offset) {
    uint64_t count = count_symbols(object, in);
    Elf64_Sym symbol;
    for (uint64_t i = 0;
         i < count && read_at(object, in.symbols + i * sizeof symbol, &symbol, sizeof symbol);
         i++) {
        uint64_t name = in.strings + symbol.st_name;
        if (*offset - symbol.st_value < WJ_MAX(symbol.st_size, 1) &&
            ELF64_ST_TYPE(symbol.st_info) != STT_NOTYPE && name < object.size &&
            memchr(object.bytes + name, '\0', object.size - name)) {
            *offset -= symbol.st_value;
            return (const char *)object.bytes + name;
        }
    }
    return "";
}

// Finds the nearest object that starts at or before `address`, and gives the offset in it.
static bool find_image(wj_address_map *memory, uint64_t address, image *object, Elf64_Ehdr *header,
                       uint64_t *offset) {
    wj_region region;
    if (!wj_address_map_find(memory, address, &region))
        return false;
    for (uint64_t base = address / LOAD_ALIGNMENT * LOAD_ALIGNMENT;
         base - region.base < region.size; base -= LOAD_ALIGNMENT) {
        *object = (image){region.host + (base - region.base), region.size - (base - region.base)};
        if (read_at(*object, 0, header, sizeof *header) &&
            memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_machine == EM_AMDGPU) {
            *offset = address - base;
            return true;
        }
    }
    return false;
}

// With no symbol, `offset` is from the start of the code object, or else the address itself.
static const char *locate(wj_address_map *memory, uint64_t address, uint64_t *offset) {
    image object;
    Elf64_Ehdr header;
    *offset = address;
    if (!find_image(memory, address, &object, &header, offset))
        return "";
    return find_symbol(object, find_tables(object, &header), offset);
}

bool wj_code_object_at(wj_address_map *memory, uint64_t address, wj_region *loaded) {
    image object;
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    uint64_t offset, end = 0;
    if (!find_image(memory, address, &object, &header, &offset))
        return false;
    for (uint64_t i = 0; i < header.e_phnum; i++)
        if (read_at(object, header.e_phoff + i * sizeof segment, &segment, sizeof segment) &&
            segment.p_type == PT_LOAD)
            end = WJ_MAX(end, segment.p_vaddr + segment.p_memsz);
    *loaded = (wj_region){.base = address - offset,
                          .size = WJ_MIN(wj_round_up(end, LOAD_ALIGNMENT), object.size),
                          .host = (uint8_t *)object.bytes};
    return offset < loaded->size;
}

const char *wj_kernel_symbol(wj_address_map *memory, uint64_t descriptor) {
    uint64_t offset;
    const char *symbol = locate(memory, descriptor, &offset);
    return offset ? "" : symbol;
}

void wj_name_code(wj_address_map *memory, uint64_t pc, char *name, size_t size) {
    uint64_t offset;
    const char *symbol = locate(memory, pc, &offset);
    int room = (int)size - (int)sizeof "+0x0123456789abcdef";
    snprintf(name, size, "%.*s+0x%" PRIx64, WJ_MAX(room, 1), *symbol ? symbol : "code", offset);
}

char *wj_kernel_name(const char *symbol) {
    size_t length = strlen(symbol);
    size_t suffix = strlen(DESCRIPTOR_SUFFIX);
    if (length > suffix && strcmp(symbol + length - suffix, DESCRIPTOR_SUFFIX) == 0)
        length -= suffix;
    return memcpy(wj_allocate(length + 1, 1), symbol, length);
}

char *wj_kernel_title(wj_address_map *memory, uint64_t descriptor) {
    const char *symbol = wj_kernel_symbol(memory, descriptor);
    if (!symbol[0]) {
        char anonymous[32];
        snprintf(anonymous, sizeof anonymous, "at 0x%" PRIx64, descriptor);
        return wj_kernel_name(anonymous);
    }
    char *name = wj_kernel_name(symbol);
    char *plain = wj_demangle(name);
    free(name);
    return plain;
}
