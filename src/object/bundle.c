#include "object/bundle.h"

#include "object/compressed.h"
#include "object/elf.h"
#include "object/file.h"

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
    LARGEST_TABLE = sizeof(bundle_header) +
                    WJ_MAX_BUNDLE_TARGETS * (sizeof(bundle_entry) + WJ_BUNDLE_NAME_BYTES)
};

static bool read_table(wj_bytes bundle, wj_bundle_targets *targets) {
    bundle_header header;
    if (!wj_bytes_read(bundle, 0, &header, sizeof header) ||
        header.entry_count > WJ_MAX_BUNDLE_TARGETS ||
        memcmp(header.magic, "__CLANG_OFFLOAD_BUNDLE__", sizeof header.magic) != 0)
        return false;
    uint64_t offset = sizeof header;
    for (uint64_t i = 0; i < header.entry_count; i++) {
        bundle_entry entry;
        char name[WJ_BUNDLE_NAME_BYTES] = "";
        if (!wj_bytes_read(bundle, offset, &entry, sizeof entry) ||
            entry.name_length >= sizeof name ||
            !wj_bytes_read(bundle, offset + sizeof entry, name, entry.name_length))
            return false;
        targets->is_portable |= strstr(name, "spirv") != NULL;
        offset += sizeof entry + entry.name_length;
        const char *target = strstr(name, "-gfx");
        if (target)
            (void)snprintf(targets->names[targets->count++], sizeof name, "%s", target + 1);
    }
    return true;
}

// The table comes first, so the code behind it stays compressed, however much there is.
static bool read_bundle(wj_bytes bundle, wj_bundle_targets *targets) {
    wj_compressed compressed;
    if (!wj_compressed_open(bundle, &compressed))
        return read_table(bundle, targets);
    uint8_t *table = malloc(LARGEST_TABLE);
    size_t size = table ? wj_decompress_start(&compressed, table, LARGEST_TABLE) : 0;
    bool is_read = read_table((wj_bytes){table, size}, targets);
    free(table);
    return is_read;
}

void wj_read_all_bundle_targets(const char *path, wj_bundle_targets *targets) {
    wj_bytes file;
    wj_elf elf;
    targets->count = 0;
    targets->is_portable = false;
    if (!wj_map_file(path, &file))
        return;
    if (wj_elf_open(file, &elf) && !read_bundle(wj_elf_find_section(&elf, ".hip_fatbin"), targets))
        targets->count = 0;
    wj_unmap_file(file);
}

void wj_read_bundle_targets(const char *path, wj_bundle_targets *targets) {
    wj_read_all_bundle_targets(path, targets);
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
