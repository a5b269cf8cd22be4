#include "object/bundle.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static bool read_at(int fd, uint64_t offset, void *buffer, size_t size) {
    return pread(fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

// Returns the file offset of the first code bundle, or 0.
static uint64_t find_bundle(int fd) {
    static const char wanted[] = ".hip_fatbin";
    Elf64_Ehdr file;
    Elf64_Shdr names;
    if (!read_at(fd, 0, &file, sizeof file) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        !read_at(fd, file.e_shoff + file.e_shstrndx * sizeof names, &names, sizeof names))
        return 0;
    for (size_t i = 0; i < file.e_shnum; i++) {
        Elf64_Shdr section;
        char name[sizeof wanted];
        if (read_at(fd, file.e_shoff + i * sizeof section, &section, sizeof section) &&
            read_at(fd, names.sh_offset + section.sh_name, name, sizeof name) &&
            memcmp(name, wanted, sizeof name) == 0)
            return section.sh_offset;
    }
    return 0;
}

static bool read_names(int fd, uint64_t offset, wj_bundle_targets *targets) {
    bundle_header header;
    if (!read_at(fd, offset, &header, sizeof header) ||
        header.entry_count > WJ_MAX_BUNDLE_TARGETS ||
        memcmp(header.magic, "__CLANG_OFFLOAD_BUNDLE__", sizeof header.magic) != 0)
        return false;
    offset += sizeof header;
    for (uint64_t i = 0; i < header.entry_count; i++) {
        bundle_entry entry;
        char name[WJ_BUNDLE_NAME_BYTES] = "";
        if (!read_at(fd, offset, &entry, sizeof entry) || entry.name_length >= sizeof name ||
            !read_at(fd, offset + sizeof entry, name, entry.name_length) || strstr(name, "spirv"))
            return false;
        offset += sizeof entry + entry.name_length;
        const char *target = strstr(name, "-gfx");
        if (target)
            (void)snprintf(targets->names[targets->count++], sizeof name, "%s", target + 1);
    }
    return true;
}

void wj_read_bundle_targets(const char *path, wj_bundle_targets *targets) {
    targets->count = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    uint64_t bundle = find_bundle(fd);
    if (bundle && !read_names(fd, bundle, targets))
        targets->count = 0;
    close(fd);
}

static bool is_named(const char *target, const char *name) {
    size_t length = strcspn(target, ":");
    return name && length == strlen(name) && strncmp(target, name, length) == 0;
}

bool wj_bundle_runs_on(const wj_bundle_targets *targets, const wj_device *device) {
    static const char *const generic_names[WJ_TARGET_COUNT] = {
        [WJ_GFX942] = "gfx9-4-generic",   [WJ_GFX950] = "gfx9-4-generic",
        [WJ_GFX1030] = "gfx10-3-generic", [WJ_GFX1100] = "gfx11-generic",
        [WJ_GFX1201] = "gfx12-generic",
    };
    for (size_t i = 0; i < targets->count; i++) {
        const char *name = targets->names[i];
        if ((is_named(name, device->name) || is_named(name, generic_names[device->target])) &&
            !strstr(name, "xnack+"))
            return true;
    }
    return false;
}
