// Code objects are found by their magic numbers alone. That covers plain offload bundles, archives
// and the arrays in which runtimes keep their own kernels, without a parser for each.
#include "object/code_objects.h"

#include "base/log.h"
#include "base/util.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { MAGIC_BYTES = 4 };

typedef struct {
    const char *path;
    wj_object_visitor *visit;
    void *context;
    bool is_damaged;
} search;

// A generic target counts as its first member.
static wj_target target_of(const Elf64_Ehdr *header) {
    switch (header->e_flags & 0xff) {
    case 0x30: return WJ_GFX908;
    case 0x3f: return WJ_GFX90A;
    case 0x4c:
    case 0x5f: return WJ_GFX942;
    case 0x4f: return WJ_GFX950;
    case 0x36:
    case 0x53: return WJ_GFX1030;
    case 0x41:
    case 0x54: return WJ_GFX1100;
    case 0x4e:
    case 0x59: return WJ_GFX1201;
    default: return WJ_TARGET_COUNT;
    }
}

static bool fits(uint64_t offset, uint64_t length, size_t size) {
    return offset <= size && length <= size - offset;
}

// Returns 0 if part of the image is missing.
static size_t image_size(const Elf64_Ehdr *header, const uint8_t *bytes, size_t size) {
    if (!fits(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return 0;
    size_t end = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    for (size_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, bytes + header->e_shoff + i * sizeof section, sizeof section);
        if (section.sh_type == SHT_NOBITS)
            continue;
        if (!fits(section.sh_offset, section.sh_size, size))
            return 0;
        end = WJ_MAX(end, section.sh_offset + section.sh_size);
    }
    return end;
}

// This and take_bundle return how many bytes to pass over.
static size_t take_object(search *s, const uint8_t *bytes, size_t size) {
    Elf64_Ehdr header;
    if (size < sizeof header)
        return MAGIC_BYTES;
    memcpy(&header, bytes, sizeof header);
    if (header.e_machine != EM_AMDGPU || header.e_ident[EI_CLASS] != ELFCLASS64)
        return MAGIC_BYTES;
    wj_code_object object = {bytes, image_size(&header, bytes, size), target_of(&header)};
    if (object.size < sizeof header) {
        wj_log("%s: a code object is cut short", s->path);
        s->is_damaged = true;
        return MAGIC_BYTES;
    }
    s->visit(&object, s->context);
    return object.size;
}

// Returns how many bytes the stream had, or 0 unless it gave exactly `plain_size`.
static size_t decompress(bool is_zstd, const uint8_t *bytes, size_t size, uint8_t *plain,
                         size_t plain_size) {
    if (is_zstd) {
        size_t used = ZSTD_findFrameCompressedSize(bytes, size);
        bool ok =
            !ZSTD_isError(used) && ZSTD_decompress(plain, plain_size, bytes, used) == plain_size;
        return ok ? used : 0;
    }
    uLongf made = plain_size, used = size;
    return uncompress2(plain, &made, bytes, &used) == Z_OK && made == plain_size ? used : 0;
}

static void take_objects(search *s, const uint8_t *bytes, size_t size) {
    const uint8_t *at = bytes, *end = bytes + size;
    while ((at = memmem(at, end - at, ELFMAG, SELFMAG)))
        at += take_object(s, at, end - at);
}

// The layouts are in Clang's guide to the offload bundler.
static size_t take_bundle(search *s, const uint8_t *bytes, size_t size) {
    enum { ZLIB, ZSTD, HASH_BYTES = 8, LONGEST_HEADER = 32 };
    static const struct {
        uint8_t offset, bytes;
    } plain_sizes[] = {[1] = {8, 4}, [2] = {12, 4}, [3] = {16, 8}};
    struct {
        char magic[MAGIC_BYTES];
        uint16_t version, method;
    } header;
    if (size < LONGEST_HEADER)
        return MAGIC_BYTES;
    memcpy(&header, bytes, sizeof header);
    if (header.version == 0 || header.version >= WJ_COUNT(plain_sizes) || header.method > ZSTD)
        return MAGIC_BYTES;
    uint64_t plain_size = 0;
    size_t offset = plain_sizes[header.version].offset, length = plain_sizes[header.version].bytes;
    memcpy(&plain_size, bytes + offset, length);
    offset += length + HASH_BYTES;

    uint8_t *plain = malloc(plain_size);
    size_t used =
        plain ? decompress(header.method == ZSTD, bytes + offset, size - offset, plain, plain_size)
              : 0;
    if (used) {
        take_objects(s, plain, plain_size);
    } else {
        wj_log("%s: a compressed bundle is damaged, or too large for memory", s->path);
        s->is_damaged = true;
    }
    free(plain);
    return offset + used;
}

static void take_all(search *s, const uint8_t *bytes, size_t size) {
    const uint8_t *at = bytes, *end = bytes + size;
    const uint8_t *bundle = memmem(at, size, "CCOB", MAGIC_BYTES);
    while (at < end) {
        if (bundle && bundle < at)
            bundle = memmem(at, end - at, "CCOB", MAGIC_BYTES);
        const uint8_t *object = memmem(at, (bundle ? bundle : end) - at, ELFMAG, SELFMAG);
        if (object)
            at = object + take_object(s, object, end - object);
        else
            at = bundle ? bundle + take_bundle(s, bundle, end - bundle) : end;
    }
}

static void *map_file(int fd, size_t *size) {
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return MAP_FAILED;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        return MAP_FAILED;
    }
    *size = status.st_size;
    return *size ? mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
}

bool wj_visit_code_objects(const char *path, wj_object_visitor *visit, void *context) {
    search s = {path, visit, context, false};
    size_t size = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    void *bytes = map_file(fd, &size);
    if (bytes == MAP_FAILED) {
        wj_log("cannot read %s: %m", path);
    } else if (bytes) {
        take_all(&s, bytes, size);
        munmap(bytes, size);
    }
    if (fd >= 0)
        close(fd);
    return bytes != MAP_FAILED && !s.is_damaged;
}
