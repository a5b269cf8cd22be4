// Code objects are found by their magic numbers alone. That covers plain offload bundles, archives
// and the arrays in which runtimes keep their own kernels, without a parser for each.
#include "object/code_objects.h"

#include "object/compressed.h"
#include "object/file.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>

enum { MAGIC_BYTES = 4 };

typedef struct {
    const char *path;
    wj_object_visitor *visit;
    void *context;
    bool is_damaged;
} search;

// A generic target counts as its first member.
static wj_target target_of(const Elf64_Ehdr *header) {
    unsigned machine = header->e_flags & 0xff;
    wj_target target = 0;
    while (target < WJ_TARGET_COUNT && wj_identities[target].elf_machine != machine &&
           wj_identities[target].generic_elf_machine != machine)
        target++;
    return target;
}

// This and take_bundle return where to go on.
static const uint8_t *take_object(search *s, const uint8_t *at, const uint8_t *end) {
    wj_code_object object;
    if (!wj_elf_open((wj_bytes){at, end - at}, &object.elf) ||
        object.elf.header.e_machine != EM_AMDGPU)
        return at + MAGIC_BYTES;
    object.target = target_of(&object.elf.header);
    object.elf.image.size = wj_elf_file_size(&object.elf);
    if (!object.elf.image.size) {
        wj_log("%s: a code object is cut short", s->path);
        s->is_damaged = true;
        return at + MAGIC_BYTES;
    }
    s->visit(&object, s->context);
    return at + object.elf.image.size;
}

static void take_objects(search *s, const uint8_t *at, const uint8_t *end) {
    while ((at = memmem(at, end - at, ELFMAG, SELFMAG)))
        at = take_object(s, at, end);
}

static const uint8_t *take_bundle(search *s, const uint8_t *at, const uint8_t *end) {
    wj_compressed bundle;
    if (!wj_compressed_open((wj_bytes){at, end - at}, &bundle))
        return at + MAGIC_BYTES;
    uint8_t *plain = malloc(bundle.plain_size);
    const uint8_t *next = plain ? wj_decompress_all(&bundle, plain) : NULL;
    if (next) {
        take_objects(s, plain, plain + bundle.plain_size);
    } else {
        wj_log("%s: a compressed bundle is damaged, or too large for memory", s->path);
        s->is_damaged = true;
    }
    free(plain);
    return next ? next : at + MAGIC_BYTES;
}

static void take_all(search *s, const uint8_t *at, const uint8_t *end) {
    const uint8_t *bundle = memmem(at, end - at, WJ_COMPRESSED_MAGIC, MAGIC_BYTES);
    while (at < end) {
        if (bundle && bundle < at)
            bundle = memmem(at, end - at, WJ_COMPRESSED_MAGIC, MAGIC_BYTES);
        const uint8_t *object = memmem(at, (bundle ? bundle : end) - at, ELFMAG, SELFMAG);
        if (object)
            at = take_object(s, object, end);
        else
            at = bundle ? take_bundle(s, bundle, end) : end;
    }
}

bool wj_visit_code_objects_in(wj_bytes file, const char *path, wj_object_visitor *visit,
                              void *context) {
    search s = {path, visit, context, false};
    if (file.size)
        take_all(&s, file.data, file.data + file.size);
    return !s.is_damaged;
}

bool wj_visit_code_objects(const char *path, wj_object_visitor *visit, void *context) {
    wj_bytes file;
    if (!wj_map_file(path, &file)) {
        wj_log("cannot read %s: %m", path);
        return false;
    }
    bool is_whole = wj_visit_code_objects_in(file, path, visit, context);
    wj_unmap_file(file);
    return is_whole;
}
