#include "object/bundle.h"

#include "object/code_objects.h"
#include "object/compressed.h"
#include "object/elf.h"
#include "object/file.h"
#include "util/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// As in Clang's guide to the offload bundler. Each entry is followed by its name.
typedef struct {
    char magic[24];
    uint64_t entry_count;
} bundle_header;

typedef struct {
    uint64_t offset;
    uint64_t size;
    uint64_t name_length;
} bundle_entry;

enum {
    BUNDLE_ALIGNMENT = 4096,
    LARGEST_TABLE = sizeof(bundle_header) +
                    WJ_MAX_BUNDLE_TARGETS * (sizeof(bundle_entry) + WJ_BUNDLE_NAME_BYTES)
};

static void add_target(wj_bundle_targets *targets, const char *name) {
    for (size_t i = 0; i < targets->count; i++)
        if (strcmp(targets->names[i], name) == 0)
            return;
    if (targets->count < WJ_MAX_BUNDLE_TARGETS)
        (void)snprintf(targets->names[targets->count++], WJ_BUNDLE_NAME_BYTES, "%s", name);
}

// This and read_bundle give a size that the bundle has at least, or 0 if it is damaged.
static uint64_t read_table(wj_bytes bundle, wj_bundle_targets *targets) {
    bundle_header header;
    if (!wj_bytes_read(bundle, 0, &header, sizeof header) ||
        header.entry_count > WJ_MAX_BUNDLE_TARGETS ||
        memcmp(header.magic, "__CLANG_OFFLOAD_BUNDLE__", sizeof header.magic) != 0)
        return 0;
    uint64_t offset = sizeof header, end = 0;
    for (uint64_t i = 0; i < header.entry_count; i++) {
        bundle_entry entry;
        char name[WJ_BUNDLE_NAME_BYTES] = "";
        if (!wj_bytes_read(bundle, offset, &entry, sizeof entry) ||
            entry.name_length >= sizeof name ||
            !wj_bytes_read(bundle, offset + sizeof entry, name, entry.name_length))
            return 0;
        targets->is_portable |= strstr(name, "spirv") != NULL;
        offset += sizeof entry + entry.name_length;
        end = WJ_MAX(end, entry.offset + entry.size);
        const char *target = strstr(name, "-gfx");
        if (target)
            add_target(targets, target + 1);
    }
    return WJ_MAX(end, offset);
}

// The table comes first, so the code behind it stays compressed, however much there is.
static uint64_t read_bundle(wj_bytes bundle, wj_bundle_targets *targets) {
    wj_compressed compressed;
    if (!wj_compressed_open(bundle, &compressed))
        return read_table(bundle, targets);
    uint8_t *table = malloc(LARGEST_TABLE);
    size_t size = table ? wj_decompress_start(&compressed, table, LARGEST_TABLE) : 0;
    bool is_read = read_table((wj_bytes){table, size}, targets);
    free(table);
    return is_read;
}

// Each source file gives a bundle, which starts on a page.
static void read_bundles(wj_bytes section, bool reads_all, wj_bundle_targets *targets) {
    for (uint64_t at = 0; at < section.size;) {
        size_t count = targets->count;
        uint64_t size = read_bundle(wj_bytes_from(section, at), targets);
        if (!size)
            targets->count = count;
        if (!reads_all || size >= section.size)
            return;
        at += wj_round_up(WJ_MAX(size, 1), BUNDLE_ALIGNMENT);
    }
}

// OpenMP and OpenACC have no table, and hand their code objects to one of these.
static bool offloads(const wj_elf *program) {
    static const char *const registrars[] = {"__tgt_register_lib", "GOMP_offload_register"};
    wj_bytes names = wj_elf_find_section(program, ".dynstr");
    bool does = false;
    for (size_t i = 0; names.size && i < WJ_COUNT(registrars); i++)
        does |= memmem(names.data, names.size, registrars[i], strlen(registrars[i])) != NULL;
    return does;
}

// Clang's metadata has the target id, in MessagePack, where the next key's first byte ends it.
// Other code goes by the number in its header.
static void add_unknown_target(const wj_elf *code, wj_bundle_targets *targets) {
    static const char triple[] = "amdgcn-amd-amdhsa--";
    wj_bytes notes = wj_elf_find_section(code, ".note");
    const uint8_t *at = notes.size ? memmem(notes.data, notes.size, triple, strlen(triple)) : NULL;
    char name[WJ_BUNDLE_NAME_BYTES] = "";
    if (at) {
        wj_bytes id = wj_bytes_from(notes, at - notes.data + strlen(triple));
        memcpy(name, id.data, WJ_MIN(id.size, sizeof name - 1));
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789:+-")] = '\0';
    }
    if (!*name)
        (void)snprintf(name, sizeof name, "EF_AMDGPU_MACH=0x%02x", code->header.e_flags & 0xff);
    add_target(targets, name);
}

// As LLVM's guide to AMDGPU gives the flags of a code object, from version 4 on.
static void add_target_of(const wj_code_object *object, void *targets) {
    enum { VERSION_4 = 2, XNACK_AT = 8, SRAM_ECC_AT = 10 };
    static const char *const xnack[] = {"", "", ":xnack-", ":xnack+"};
    static const char *const sram_ecc[] = {"", "", ":sramecc-", ":sramecc+"};
    if (object->target == WJ_TARGET_COUNT) {
        add_unknown_target(&object->elf, targets);
        return;
    }
    const Elf64_Ehdr *header = &object->elf.header;
    unsigned features = header->e_ident[EI_ABIVERSION] >= VERSION_4 ? header->e_flags : 0;
    bool is_generic = (uint8_t)header->e_flags != wj_identities[object->target].elf_machine;
    char name[WJ_BUNDLE_NAME_BYTES];
    (void)snprintf(name, sizeof name, "%s%s%s",
                   is_generic ? wj_identities[object->target].generic
                              : wj_target_name(object->target),
                   sram_ecc[features >> SRAM_ECC_AT & 3], xnack[features >> XNACK_AT & 3]);
    add_target(targets, name);
}

static void read_targets(const char *path, bool reads_all, wj_bundle_targets *targets) {
    wj_bytes file;
    wj_elf elf;
    targets->count = 0;
    targets->is_portable = false;
    if (!wj_map_file(path, &file))
        return;
    if (wj_elf_open(file, &elf)) {
        wj_bytes bundles = wj_elf_find_section(&elf, ".hip_fatbin");
        read_bundles(bundles, reads_all, targets);
        if (!bundles.size && offloads(&elf))
            wj_visit_code_objects_in(file, path, add_target_of, targets);
    }
    wj_unmap_file(file);
}

void wj_read_all_bundle_targets(const char *path, wj_bundle_targets *targets) {
    read_targets(path, true, targets);
}

void wj_read_bundle_targets(const char *path, wj_bundle_targets *targets) {
    read_targets(path, false, targets);
    if (targets->is_portable)
        targets->count = 0;
}

static bool is_for(const wj_target_id *id, const wj_device *device) {
    return (strcmp(id->processor, device->name) == 0 ||
            strcmp(id->processor, wj_identities[device->target].generic) == 0) &&
           (id->xnack != WJ_ON || wj_facts[device->target].retries_faults);
}

wj_target_id wj_bundle_needs(const wj_bundle_targets *targets, const wj_device *device) {
    wj_target_id all = {0}, id;
    for (size_t i = 0; i < targets->count; i++) {
        if (!wj_parse_target_id(targets->names[i], &id) || !is_for(&id, device))
            continue;
        all = *all.processor ? all : id;
        all.xnack = all.xnack == id.xnack ? id.xnack : WJ_EITHER;
        all.sram_ecc = all.sram_ecc == id.sram_ecc ? id.sram_ecc : WJ_EITHER;
    }
    return all;
}

bool wj_bundle_runs_on(const wj_bundle_targets *targets, const wj_device *device) {
    return *wj_bundle_needs(targets, device).processor;
}
