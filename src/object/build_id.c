#include "object/build_id.h"

#include "object/elf.h"
#include "object/file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// The linker puts this at the start of the image, and the notes in its first page.
extern const uint8_t __ehdr_start[] __attribute__((visibility("hidden")));
enum { FIRST_PAGE = 4096 };

static uint64_t build_id_of(wj_bytes image) {
    wj_elf elf;
    wj_bytes id =
        wj_elf_open(image, &elf) ? wj_elf_find_note(&elf, NT_GNU_BUILD_ID) : (wj_bytes){0};
    return id.size ? XXH64(id.data, id.size, 0) : 0;
}

uint64_t wj_own_build_id(void) {
    return build_id_of((wj_bytes){__ehdr_start, FIRST_PAGE});
}

// It reads only what the program itself would, so that the two agree.
uint64_t wj_file_build_id(const char *path) {
    wj_bytes file;
    if (!wj_map_file(path, &file))
        return 0;
    uint64_t id = build_id_of(wj_bytes_part(file, 0, FIRST_PAGE));
    wj_unmap_file(file);
    return id;
}
