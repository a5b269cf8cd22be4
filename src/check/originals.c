// ROCr lists its code objects for debuggers, as the dynamic loader lists libraries. A name there is
// "file://PATH#offset=N&size=N" or "memory://PID#offset=N&size=N".
#include "check/originals.h"

#include "object/elf.h"
#include "object/loaded.h"
#include "object/rocm.h"
#include "util/util.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_OBJECTS = 1 << 20, PAGE_BYTES = 4096 };
#define LARGEST_OBJECT (UINT64_C(4) << 30)
#define FILE_SCHEME "file://"

static wj_rocm_import debug_list = {.name = "_amdgpu_r_debug"};

void wj_originals_prepare(void) {
    wj_rocm_find(&debug_list);
}

// The program may unload an object, or free its bytes, at any moment.
static bool read_memory(const void *from, void *to, size_t size) {
    struct iovec local = {to, size}, remote = {(void *)from, size};
    if (process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size)
        return true;
    int file = open("/proc/self/mem", O_RDONLY | O_CLOEXEC); // Containers may forbid the call.
    bool whole = file >= 0 && pread(file, to, size, (off_t)(uintptr_t)from) == (ssize_t)size;
    if (file >= 0)
        close(file);
    return whole;
}

static bool read_name(const char *from, char name[PATH_MAX]) {
    for (size_t done = 0, piece; done < PATH_MAX; done += piece) {
        piece = WJ_MIN(PAGE_BYTES - (uintptr_t)(from + done) % PAGE_BYTES, PATH_MAX - done);
        if (!read_memory(from + done, name + done, piece))
            return false;
        if (memchr(name + done, '\0', piece))
            return true;
    }
    return false;
}

static bool find_name(uint64_t base, char name[PATH_MAX]) {
    const struct r_debug *list = debug_list.addresses[0];
    struct link_map object = {.l_next = list ? list->r_map : NULL};
    for (unsigned i = 0; object.l_next && i < MOST_OBJECTS; i++) {
        if (!read_memory(object.l_next, &object, sizeof object))
            return false;
        if (object.l_addr == base)
            return read_name(object.l_name, name);
    }
    return false;
}

static void decode_percents(char *text) {
    for (const char *from = text; (*text = *from++); text++) {
        if (*text == '%' && from[0] && from[1]) {
            *text = (char)strtoul((char[]){from[0], from[1], '\0'}, NULL, 16);
            from += 2;
        }
    }
}

static uint64_t parameter(const char *parameters, const char *key) {
    const char *found = strstr(parameters, key);
    return found ? strtoull(found + strlen(key), NULL, 0) : 0;
}

typedef struct {
    int file; // -1 for memory, where the offset is an address.
    uint64_t offset, size;
    Elf64_Ehdr header;
} original;

static bool read_at(const original *from, uint64_t at, void *to, size_t size) {
    return from->file < 0
               ? read_memory((const void *)(uintptr_t)(from->offset + at), to, size)
               : pread(from->file, to, size, (off_t)(from->offset + at)) == (ssize_t)size;
}

static void *read_part(const original *from, uint64_t at, uint64_t size) {
    void *bytes = size && at <= from->size && size <= from->size - at ? malloc(size) : NULL;
    if (bytes && read_at(from, at, bytes, size))
        return bytes;
    free(bytes);
    return NULL;
}

static void close_original(const original *opened) {
    if (opened->file >= 0)
        close(opened->file);
}

static bool open_original(const wj_region *loaded, original *found) {
    char name[PATH_MAX];
    if (!find_name(loaded->base, name))
        return false;
    char *parameters = name + strcspn(name, "#");
    *found = (original){.file = -1,
                        .offset = parameter(parameters, "offset="),
                        .size = parameter(parameters, "size=")};
    *parameters = '\0';
    if (strncmp(name, FILE_SCHEME, strlen(FILE_SCHEME)) == 0) {
        decode_percents(name);
        found->file = open(name + strlen(FILE_SCHEME), O_RDONLY | O_CLOEXEC);
        if (found->file < 0)
            return false;
        if (!found->size)
            found->size = (uint64_t)lseek(found->file, 0, SEEK_END) - found->offset;
    }
    bool is_same = found->size >= sizeof found->header && found->size < LARGEST_OBJECT &&
                   read_at(found, 0, &found->header, sizeof found->header) &&
                   memcmp(&found->header, loaded->host, sizeof found->header) == 0;
    if (!is_same)
        close_original(found);
    return is_same;
}

void *wj_read_original(const wj_region *loaded, size_t *size) {
    original from;
    if (!open_original(loaded, &from))
        return NULL;
    void *bytes = read_part(&from, 0, *size = from.size);
    close_original(&from);
    return bytes;
}

static void *read_section(const original *from, const char *name, size_t *size) {
    unsigned count = from->header.e_shnum, of_names = from->header.e_shstrndx;
    Elf64_Shdr *table =
        of_names < count ? read_part(from, from->header.e_shoff, count * sizeof *table) : NULL;
    uint8_t *names =
        table ? read_part(from, table[of_names].sh_offset, table[of_names].sh_size) : NULL;
    void *bytes = NULL;
    for (unsigned i = 0; names && !bytes && i < count; i++) {
        const char *its =
            wj_bytes_string((wj_bytes){names, table[of_names].sh_size}, table[i].sh_name);
        if (strcmp(its, name) == 0)
            bytes = read_part(from, table[i].sh_offset, *size = table[i].sh_size);
    }
    free(names);
    free(table);
    return bytes;
}

void *wj_read_original_section(const wj_region *loaded, const char *name, size_t *size) {
    original from;
    if (!open_original(loaded, &from))
        return NULL;
    void *bytes = read_section(&from, name, size);
    close_original(&from);
    return bytes;
}

bool wj_restore_original_word(wj_address_map *memory, uint64_t address, uint32_t unwanted) {
    wj_region loaded;
    size_t size = 0;
    uint8_t *bytes =
        wj_code_object_at(memory, address, &loaded) ? wj_read_original(&loaded, &size) : NULL;
    wj_elf elf;
    Elf64_Phdr segment;
    bool is_open = bytes && wj_elf_open((wj_bytes){bytes, size}, &elf), differs = false;
    for (unsigned i = 0; is_open && wj_elf_segment(&elf, i, &segment); i++) {
        uint64_t offset = address - loaded.base, within = offset - segment.p_vaddr;
        uint32_t word;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz &&
            wj_bytes_read(elf.image, segment.p_offset + within, &word, sizeof word)) {
            differs = word != unwanted;
            memcpy(loaded.host + offset, &word, sizeof word);
        }
    }
    free(bytes);
    return differs;
}
