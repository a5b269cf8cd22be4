#include "driver/target_hint.h"

#include "base/device.h"
#include "base/log.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_BUNDLE_ENTRIES = 64, NAME_BYTES = 128 };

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

// `target` is like "gfx90a:xnack-". Generic and portable code is left for the runtime to judge.
static bool may_run(const char *target, const char *gpu_name) {
    if (strstr(target, "generic") || strstr(target, "spirv"))
        return true;
    size_t length = strcspn(target, ":");
    return length == strlen(gpu_name) && strncmp(target, gpu_name, length) == 0 &&
           !strstr(target, "xnack+");
}

// Lists the bundle's targets. Returns false if one may run, or if there is no telling.
static bool list_other_targets(int fd, uint64_t offset, const char *gpu_name, FILE *list) {
    bundle_header header;
    if (!read_at(fd, offset, &header, sizeof header) || header.entry_count > MAX_BUNDLE_ENTRIES ||
        memcmp(header.magic, "__CLANG_OFFLOAD_BUNDLE__", sizeof header.magic) != 0)
        return false;
    offset += sizeof header;
    size_t listed = 0;
    for (uint64_t i = 0; i < header.entry_count; i++) {
        bundle_entry entry;
        char name[NAME_BYTES] = "";
        if (!read_at(fd, offset, &entry, sizeof entry) || entry.name_length >= sizeof name ||
            !read_at(fd, offset + sizeof entry, name, entry.name_length))
            return false;
        offset += sizeof entry + entry.name_length;
        const char *target = strstr(name, "-gfx");
        if (may_run(target ? target + 1 : name, gpu_name))
            return false;
        if (target)
            (void)fprintf(list, "%s%s", listed++ ? ", " : "", target + 1);
    }
    return listed > 0;
}

void wj_hint_at_other_target(const char *executable, const char *gpu_name) {
    int fd = open(executable, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    char targets[1024] = "";
    uint64_t bundle = find_bundle(fd);
    FILE *list = bundle ? fmemopen(targets, sizeof targets - 1, "w") : NULL;
    bool mismatch = list && list_other_targets(fd, bundle, gpu_name, list);
    if (list)
        (void)fclose(list);
    close(fd);
    if (mismatch)
        wj_log("%s is built for %s, but the emulated GPU is %s: choose another with --gpu (wavejit "
               "--help lists them), or rebuild with --offload-arch=%s",
               program_invocation_short_name, targets, gpu_name, gpu_name);
}
