#include "object/build_id.h"

#include "base/util.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// The linker puts this at the start of the image, and the notes in its first page.
extern const uint8_t __ehdr_start[] __attribute__((visibility("hidden")));
enum { FIRST_PAGE = 4096 };

static uint64_t find_in_notes(const uint8_t *notes, uint64_t size) {
    Elf64_Nhdr note;
    for (uint64_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        uint64_t value = at + sizeof note + wj_round_up(note.n_namesz, 4);
        at = value + wj_round_up(note.n_descsz, 4);
        if (at <= size && note.n_type == NT_GNU_BUILD_ID)
            return XXH64(notes + value, note.n_descsz, 0);
    }
    return 0;
}

static uint64_t find_in_first_page(const uint8_t *page) {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    memcpy(&header, page, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phoff > FIRST_PAGE ||
        header.e_phnum * sizeof segment > FIRST_PAGE - header.e_phoff)
        return 0;
    uint64_t id = 0;
    for (unsigned i = 0; i < header.e_phnum && !id; i++) {
        memcpy(&segment, page + header.e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_NOTE && segment.p_offset < FIRST_PAGE)
            id = find_in_notes(page + segment.p_offset,
                               WJ_MIN(segment.p_filesz, FIRST_PAGE - segment.p_offset));
    }
    return id;
}

uint64_t wj_own_build_id(void) {
    return find_in_first_page(__ehdr_start);
}

uint64_t wj_file_build_id(const char *path) {
    uint8_t page[FIRST_PAGE];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    bool whole = read(fd, page, sizeof page) == sizeof page;
    close(fd);
    return whole ? find_in_first_page(page) : 0;
}
