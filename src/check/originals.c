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

static void *read_file(char *path, uint64_t offset, size_t *size) {
    decode_percents(path);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    if (!*size)
        *size = (size_t)lseek(file, 0, SEEK_END) - offset;
    void *bytes = *size < LARGEST_OBJECT ? malloc(*size) : NULL;
    if (bytes && pread(file, bytes, *size, (off_t)offset) != (ssize_t)*size)
        *size = 0;
    close(file);
    return bytes;
}

void *wj_read_original(const wj_region *loaded, size_t *size) {
    char name[PATH_MAX];
    if (!find_name(loaded->base, name))
        return NULL;
    char *parameters = name + strcspn(name, "#");
    uint64_t offset = parameter(parameters, "offset=");
    *size = parameter(parameters, "size=");
    *parameters = '\0';
    void *bytes = NULL;
    if (strncmp(name, FILE_SCHEME, strlen(FILE_SCHEME)) == 0)
        bytes = read_file(name + strlen(FILE_SCHEME), offset, size);
    else if (*size < LARGEST_OBJECT && (bytes = malloc(*size)) &&
             !read_memory((const void *)(uintptr_t)offset, bytes, *size))
        *size = 0;
    if (bytes && *size >= sizeof(Elf64_Ehdr) &&
        memcmp(bytes, loaded->host, sizeof(Elf64_Ehdr)) == 0)
        return bytes;
    free(bytes);
    return NULL;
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
