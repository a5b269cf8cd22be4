#include "report/symbols.h"

#include "object/elf.h"
#include "util/memo.h"
#include "util/util.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_NESTING = 512 };

// A function, or an inlined call. Those inside it follow it.
typedef struct {
    Dwarf_Die die;
    Dwarf_Addr low, high; // Its ranges lie between these.
    size_t next;          // The first scope that is not inside it.
} scope;

typedef struct {
    Dwarf_Die die;
    bool is_indexed;
    scope *scopes;
    size_t count, capacity;
} unit;

struct wj_module {
    char *path;
    wj_module *next;
    Elf *elf;
    unit *units;
    size_t unit_count, last_unit;
    GElf_Sym last_symbol; // A profile asks for one instruction after another.
    const char *last_name;
};

static wj_module *open_module(Elf *elf) {
    wj_module *module = wj_allocate(1, sizeof *module);
    module->elf = elf;
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CU *next = NULL;
    for (Dwarf_Die die; dwarf && !dwarf_get_units(dwarf, next, &next, NULL, NULL, &die, NULL);) {
        module->units = wj_reallocate(module->units, module->unit_count + 1, sizeof(unit));
        module->units[module->unit_count++] = (unit){.die = die};
    }
    return module;
}

wj_module *wj_module_of(void *bytes, uint64_t size) {
    elf_version(EV_CURRENT);
    return open_module(elf_memory(bytes, size));
}

wj_module *wj_module_at(const char *path) {
    static wj_module *modules;
    for (wj_module *known = modules; known; known = known->next)
        if (strcmp(known->path, path) == 0)
            return known;
    elf_version(EV_CURRENT);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ_MMAP, NULL);
    if (elf)
        elf_cntl(elf, ELF_C_FDREAD);
    if (file >= 0)
        close(file);
    wj_module *module = open_module(elf);
    module->path = wj_copy_text(path);
    module->next = modules;
    return modules = module;
}

// Assembly kernels give their symbols no size, so one of those reaches to the next.
static void search_symbols(wj_module *module, Elf_Scn *section, unsigned type, uint64_t offset) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != type)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol, best = {0};
    uint64_t next = UINT64_MAX;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        if (symbol.st_value > offset)
            next = WJ_MIN(next, symbol.st_value);
        else if (symbol.st_value > best.st_value)
            best = symbol;
    }
    best.st_size = best.st_size ? best.st_size : next - best.st_value;
    if (best.st_value && offset - best.st_value < best.st_size) {
        module->last_symbol = best;
        module->last_name = elf_strptr(module->elf, header.sh_link, best.st_name);
    }
}

static void find_symbol(wj_module *module, uint64_t offset, wj_location *found) {
    if (offset - module->last_symbol.st_value >= module->last_symbol.st_size)
        module->last_name = NULL;
    static const unsigned tables[] = {SHT_SYMTAB, SHT_DYNSYM}; // The second lacks local symbols.
    for (size_t i = 0; i < WJ_COUNT(tables); i++)
        for (Elf_Scn *section = NULL;
             !module->last_name && (section = elf_nextscn(module->elf, section));)
            search_symbols(module, section, tables[i], offset);
    found->symbol = module->last_name;
    found->offset = offset - (found->symbol ? module->last_symbol.st_value : 0);
}

static bool add_scope(unit *in, Dwarf_Die *die) {
    if (dwarf_tag(die) != DW_TAG_subprogram && dwarf_tag(die) != DW_TAG_inlined_subroutine)
        return false;
    scope added = {.die = *die, .low = UINT64_MAX};
    Dwarf_Addr base, low, high;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;) {
        // The linker moves the functions that it has dropped to address 0.
        added.low = low ? WJ_MIN(added.low, low) : added.low;
        added.high = WJ_MAX(added.high, high);
    }
    if (added.low >= added.high)
        return false;
    if (in->count == in->capacity)
        in->scopes = wj_reallocate(in->scopes, in->capacity = 2 * in->capacity + 64, sizeof added);
    in->scopes[in->count++] = added;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
static void index_children(unit *in, Dwarf_Die *parent, unsigned depth) {
    Dwarf_Die die;
    if (depth == DEEPEST_NESTING || dwarf_child(parent, &die))
        return;
    do {
        size_t index = in->count;
        bool added = add_scope(in, &die);
        index_children(in, &die, depth + 1);
        if (added)
            in->scopes[index].next = in->count;
    } while (!dwarf_siblingof(&die, &die));
}

static unsigned number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return (unsigned)value;
}

static const char *whole_path(unit *in, const char *file) {
    static wj_memo paths;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(&in->die, DW_AT_comp_dir, &attribute));
    if (!file || *file == '/' || !folder || *folder != '/')
        return file;
    wj_memo_key key = {(uintptr_t)file, 0, 0};
    const char *path = wj_memo_find(&paths, key);
    while (strncmp(file, "./", 2) == 0)
        file += 2;
    return path ? path : wj_memo_add(&paths, key, wj_format("%s/%s", folder, file));
}

static wj_frame line_at(unit *in, uint64_t offset) {
    Dwarf_Line *entry = dwarf_getsrc_die(&in->die, offset);
    int line = 0, column = 0;
    dwarf_lineno(entry, &line);
    dwarf_linecol(entry, &column);
    return (wj_frame){NULL, whole_path(in, dwarf_linesrc(entry, NULL, NULL)), (unsigned)line,
                      (unsigned)column, NULL};
}

static wj_frame call_of(unit *in, Dwarf_Die *inlined) {
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(&in->die, &files, NULL);
    const char *file = dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL);
    return (wj_frame){NULL, whole_path(in, file), number_of(inlined, DW_AT_call_line),
                      number_of(inlined, DW_AT_call_column), NULL};
}

// From the outermost in. Gives their number.
static unsigned find_scopes(unit *in, uint64_t offset, Dwarf_Die *around[DEEPEST_NESTING]) {
    if (!in->is_indexed)
        index_children(in, &in->die, 0);
    in->is_indexed = true;
    unsigned depth = 0;
    for (size_t i = 0, end = in->count; i < end;) {
        scope *at = &in->scopes[i];
        bool holds = at->low <= offset && offset < at->high && dwarf_haspc(&at->die, offset) > 0;
        i = holds ? i + 1 : at->next;
        end = holds ? at->next : end;
        if (holds)
            around[depth++] = &at->die;
    }
    return depth;
}

static void find_frames(unit *in, uint64_t offset, wj_location *found) {
    Dwarf_Die *around[DEEPEST_NESTING];
    unsigned depth = find_scopes(in, offset, around);
    wj_frame frame = line_at(in, offset);
    if (!depth && frame.file)
        found->frames[found->frame_count++] = frame;
    while (depth-- && found->frame_count < WJ_MOST_FRAMES) {
        frame.function = dwarf_diename(frame.scope = around[depth]);
        found->frames[found->frame_count++] = frame;
        frame = call_of(in, around[depth]);
    }
}

void wj_locate(wj_module *module, uint64_t offset, wj_location *found) {
    found->frame_count = 0;
    find_symbol(module, offset, found);
    for (size_t i = 0; i < module->unit_count && !found->frame_count; i++)
        if (dwarf_haspc(&module->units[i].die, offset) > 0)
            find_frames(&module->units[i], offset, found);
}

wj_frame wj_line_of(wj_module *module, uint64_t offset) {
    for (size_t tried = 0; tried < module->unit_count; tried++) {
        wj_frame found = line_at(&module->units[module->last_unit], offset);
        if (found.file)
            return found;
        module->last_unit = (module->last_unit + 1) % module->unit_count;
    }
    return (wj_frame){0};
}

bool wj_functions_at(wj_module *module, uint64_t offset, Dwarf_Die *outer, Dwarf_Die *inner) {
    Dwarf_Die *around[DEEPEST_NESTING];
    unsigned depth = 0;
    for (size_t i = 0; i < module->unit_count && !depth; i++)
        if (dwarf_haspc(&module->units[i].die, offset) > 0)
            depth = find_scopes(&module->units[i], offset, around);
    if (depth) {
        *outer = *around[0];
        *inner = *around[depth - 1];
    }
    return depth;
}

Dwarf_Die *wj_unit_of(wj_module *module, size_t index) {
    return index < module->unit_count ? &module->units[index].die : NULL;
}

static wj_elf elf_of(wj_module *module) {
    size_t size = 0;
    const char *bytes = elf_rawfile(module->elf, &size);
    wj_elf elf = {0};
    return wj_elf_open((wj_bytes){(const uint8_t *)bytes, size}, &elf) ? elf : (wj_elf){0};
}

const uint32_t *wj_words_at(wj_module *module, uint64_t offset, size_t *count) {
    wj_elf elf = elf_of(module);
    wj_bytes code = {0};
    Elf64_Shdr section;
    for (unsigned i = 0; wj_elf_section(&elf, i, &section); i++)
        if (section.sh_flags & SHF_EXECINSTR && offset - section.sh_addr < section.sh_size)
            code = wj_bytes_from(wj_elf_contents(&elf, &section), offset - section.sh_addr);
    *count = (uintptr_t)code.data % 4 ? 0 : code.size / 4;
    return (const uint32_t *)code.data;
}

bool wj_is_kernel(wj_module *module, const char *symbol) {
    wj_elf elf = elf_of(module);
    wj_elf_symbols symbols = wj_elf_file_symbols(&elf);
    size_t length = strlen(symbol);
    Elf64_Sym each;
    for (unsigned i = 0; wj_elf_symbol(symbols, i, &each); i++) {
        const char *name = wj_elf_symbol_name(symbols, &each);
        if (strncmp(name, symbol, length) == 0 && strcmp(name + length, ".kd") == 0)
            return true;
    }
    return false;
}

bool wj_is_file(const char *path, const char *name) {
    char whole[PATH_MAX];
    size_t length = strlen(path), before = length - WJ_MIN(length, strlen(name));
    if (strcmp(path + before, name) == 0 && (!before || path[before - 1] == '/'))
        return true;
    return *name == '/' && strcmp(basename(path), basename(name)) == 0 && realpath(path, whole) &&
           strcmp(whole, name) == 0;
}

FILE *wj_open_source(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
}

bool wj_is_installed(const char *file) {
    static const char *const marks[] = {"/usr/include/",   "/usr/lib/",       "/opt/rocm",
                                        "/include/hip/",   "/lib/clang/",     "/include/c++/",
                                        "/site-packages/", "/dist-packages/", "/lib/python3"};
    for (size_t i = 0; i < WJ_COUNT(marks); i++)
        if (strstr(file, marks[i]))
            return true;
    return false;
}

const wj_frame *wj_users_frame(const wj_location *location) {
    const wj_frame *innermost = NULL;
    for (const wj_frame *frame = location->frames; frame < location->frames + location->frame_count;
         frame++) {
        if (frame->file && frame->line && !wj_is_installed(frame->file))
            return frame;
        innermost = !innermost && frame->file ? frame : innermost;
    }
    return innermost;
}
