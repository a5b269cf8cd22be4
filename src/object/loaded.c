// The loader copies a code object's segments into one allocation, ELF header first, so its dynamic
// symbols can be read in place. A kernel may have written anything there, so every read is bounded.
#include "object/loaded.h"

#include "object/elf.h"
#include "util/demangle.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOAD_ALIGNMENT 4096
#define DESCRIPTOR_SUFFIX ".kd"

// Finds the symbol that starts at or covers `*offset`, and makes that relative to it.
static const char *find_symbol(wj_elf_symbols symbols, uint64_t *offset) {
    Elf64_Sym symbol;
    for (uint64_t i = 0; wj_elf_symbol(symbols, i, &symbol); i++) {
        if (*offset - symbol.st_value < WJ_MAX(symbol.st_size, 1) &&
            ELF64_ST_TYPE(symbol.st_info) != STT_NOTYPE && *wj_elf_symbol_name(symbols, &symbol)) {
            *offset -= symbol.st_value;
            return wj_elf_symbol_name(symbols, &symbol);
        }
    }
    return "";
}

// Finds the nearest object that starts at or before `address`, and gives the offset in it.
static bool find_image(wj_address_map *memory, uint64_t address, wj_elf *elf, uint64_t *offset) {
    wj_region region;
    if (!wj_address_map_find(memory, address, &region))
        return false;
    for (uint64_t base = address / LOAD_ALIGNMENT * LOAD_ALIGNMENT;
         base - region.base < region.size; base -= LOAD_ALIGNMENT) {
        wj_bytes image = wj_bytes_from((wj_bytes){region.host, region.size}, base - region.base);
        if (wj_elf_open(image, elf) && elf->header.e_machine == EM_AMDGPU) {
            *offset = address - base;
            return true;
        }
    }
    return false;
}

// With no symbol, `offset` is from the start of the code object, or else the address itself.
static const char *locate(wj_address_map *memory, uint64_t address, uint64_t *offset) {
    wj_elf elf;
    *offset = address;
    if (!find_image(memory, address, &elf, offset))
        return "";
    return find_symbol(wj_elf_loaded_symbols(&elf), offset);
}

bool wj_code_object_at(wj_address_map *memory, uint64_t address, wj_region *loaded) {
    wj_elf elf;
    Elf64_Phdr segment;
    uint64_t offset, end = 0;
    if (!find_image(memory, address, &elf, &offset))
        return false;
    for (uint64_t i = 0; wj_elf_segment(&elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            end = WJ_MAX(end, segment.p_vaddr + segment.p_memsz);
    *loaded = (wj_region){.base = address - offset,
                          .size = WJ_MIN(wj_round_up(end, LOAD_ALIGNMENT), elf.image.size),
                          .host = (uint8_t *)elf.image.data};
    return offset < loaded->size;
}

bool wj_code_segment_at(wj_address_map *memory, uint64_t address, wj_region *loaded) {
    wj_elf elf;
    Elf64_Phdr segment;
    uint64_t offset;
    if (!wj_code_object_at(memory, address, loaded) || !find_image(memory, address, &elf, &offset))
        return false;
    for (uint64_t i = 0; wj_elf_segment(&elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) {
            uint64_t start = loaded->base + segment.p_vaddr;
            wj_clip_region(loaded, start, start + WJ_MIN(segment.p_memsz, loaded->size));
            return true;
        }
    }
    return false;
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
