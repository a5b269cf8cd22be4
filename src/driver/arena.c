#include "driver/arena.h"

#include "driver/huge_pages.h"
#include "util/guard.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const uint64_t page_bytes = 4096;
static const uint64_t huge_page_bytes = WJ_HUGE_PAGE_BYTES;
static const uint64_t first_arena_bytes = 1 << 30;

typedef struct {
    uint64_t start;
    uint64_t end;
} extent;

struct wj_arena {
    wj_arena *next;
    int fd;
    uint8_t *view;
    uint64_t size;
    wj_huge_pages *huge_pages;
    extent *gaps; // In order, and never adjacent.
    size_t gap_count;
    // For the arena of another process:
    dev_t filesystem;
    ino_t inode;
    size_t borrowed_blocks;
};

static void insert_gap(wj_arena *arena, size_t index, extent gap) {
    arena->gaps = wj_reallocate(arena->gaps, arena->gap_count + 1, sizeof gap);
    memmove(&arena->gaps[index + 1], &arena->gaps[index], (arena->gap_count - index) * sizeof gap);
    arena->gaps[index] = gap;
    arena->gap_count++;
}

static void remove_gap(wj_arena *arena, size_t index) {
    arena->gap_count--;
    memmove(&arena->gaps[index], &arena->gaps[index + 1],
            (arena->gap_count - index) * sizeof(extent));
}

// Aligned, so that the kernel can use huge pages.
static uint8_t *map_view(int fd, uint64_t size) {
    uint64_t room = size + huge_page_bytes;
    uint8_t *reserved = mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED)
        return NULL;
    uint8_t *view = reserved + (-(uintptr_t)reserved & (huge_page_bytes - 1));
    if (mmap(view, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
        munmap(reserved, room);
        return NULL;
    }
    munmap(reserved, (size_t)(view - reserved));
    munmap(view + size, (size_t)(reserved + room - (view + size)));
    madvise(view, size, MADV_NOHUGEPAGE);
    madvise(view, size, MADV_DONTFORK);
    madvise(view, size, MADV_DONTDUMP); // A core dump would touch every page.
    return view;
}

static int create_file(const int *folder) {
    wj_guard_pin();
    int fd = *folder < 0 ? -1 : openat(*folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    wj_guard_unpin();
    return fd < 0 ? memfd_create("wavejit-vram", MFD_CLOEXEC) : fd;
}

// Takes over `fd`, even if it fails.
static wj_arena *open_arena(int fd, uint64_t size) {
    uint8_t *view = map_view(fd, size);
    if (!view) {
        close(fd);
        return NULL;
    }
    wj_arena *arena = wj_allocate(1, sizeof *arena);
    *arena = (wj_arena){
        .fd = fd, .view = view, .size = size, .huge_pages = wj_huge_pages_create(view, size)};
    wj_guard(&arena->fd);
    return arena;
}

static wj_arena *create_arena(const int *folder, uint64_t size) {
    errno = EFBIG;
    int fd = size <= wj_largest_file() ? create_file(folder) : -1;
    if (fd < 0)
        return NULL;
    if (ftruncate(fd, (off_t)size) < 0) {
        close(fd);
        return NULL;
    }
    wj_arena *arena = open_arena(fd, size);
    if (arena)
        insert_gap(arena, 0, (extent){0, size});
    return arena;
}

// Under a limit of the host's, a smaller arena than was wished for may still hold the block.
static wj_arena *create_largest_arena(const int *folder, uint64_t least, uint64_t wished) {
    wj_arena *arena = NULL;
    for (; !arena && wished > least; wished /= 2)
        arena = create_arena(folder, wj_round_up(wished, huge_page_bytes));
    if (arena || (arena = create_arena(folder, least)))
        return arena;
    static atomic_bool warned;
    if (!atomic_exchange(&warned, true))
        wj_log("the host refuses %" PRIu64 " MiB of shared memory for the GPUs: %m; see ulimit %s",
               least >> 20,
               errno == EFBIG    ? "-f"
               : errno == EMFILE ? "-n"
                                 : "-v");
    return NULL;
}

static bool cut_block(wj_arena *arena, uint64_t size, wj_arena_block *block) {
    for (size_t i = 0; i < arena->gap_count; i++) {
        extent gap = arena->gaps[i];
        uint64_t start =
            wj_round_up(gap.start, size >= huge_page_bytes ? huge_page_bytes : page_bytes);
        if (start + size > gap.end)
            continue;
        remove_gap(arena, i);
        if (start + size < gap.end)
            insert_gap(arena, i, (extent){start + size, gap.end});
        if (gap.start < start)
            insert_gap(arena, i, (extent){gap.start, start});
        wj_huge_pages_add_block(arena->huge_pages, start, size);
        *block = (wj_arena_block){&arena->fd, start, size, arena->view + start};
        return true;
    }
    return false;
}

bool wj_arenas_allocate(wj_arenas *arenas, uint64_t size, wj_arena_block *block) {
    // Each arena is several times the last, so that there are few, but a small program asks for
    // little address space.
    uint64_t next_size = first_arena_bytes;
    wj_arena **link = &arenas->first;
    for (; *link; link = &(*link)->next) {
        if (cut_block(*link, size, block))
            return true;
        next_size = 4 * (*link)->size;
    }
    *link = create_largest_arena(&arenas->folder, wj_round_up(size, huge_page_bytes), next_size);
    return *link && cut_block(*link, size, block);
}

static void add_gap(wj_arena *arena, extent gap) {
    size_t index = 0;
    while (index < arena->gap_count && arena->gaps[index].start < gap.start)
        index++;
    if (index < arena->gap_count && arena->gaps[index].start == gap.end) {
        gap.end = arena->gaps[index].end;
        remove_gap(arena, index);
    }
    if (index > 0 && arena->gaps[index - 1].end == gap.start)
        arena->gaps[index - 1].end = gap.end;
    else
        insert_gap(arena, index, gap);
}

static wj_arena *open_borrowed(int fd, const struct stat *status) {
    wj_arena *arena = open_arena(fd, (uint64_t)status->st_size);
    if (arena) {
        arena->filesystem = status->st_dev;
        arena->inode = status->st_ino;
    }
    return arena;
}

bool wj_arenas_borrow(wj_arenas *arenas, int fd, uint64_t offset, uint64_t size,
                      wj_arena_block *block) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    wj_arena **link = &arenas->first_borrowed;
    while (*link && ((*link)->filesystem != status.st_dev || (*link)->inode != status.st_ino))
        link = &(*link)->next;
    if (*link)
        close(fd);
    else
        *link = open_borrowed(fd, &status);
    if (!*link)
        return false;
    (*link)->borrowed_blocks++;
    *block = (wj_arena_block){&(*link)->fd, offset, size, (*link)->view + offset};
    return true;
}

// Returns false for a block of this process.
static bool release_borrowed(wj_arenas *arenas, const wj_arena_block *block) {
    wj_arena **link = &arenas->first_borrowed;
    while (*link && &(*link)->fd != block->fd)
        link = &(*link)->next;
    wj_arena *arena = *link;
    if (!arena)
        return false;
    if (--arena->borrowed_blocks == 0) {
        *link = arena->next;
        munmap(arena->view, arena->size);
        wj_guard_close(&arena->fd);
        wj_huge_pages_destroy(arena->huge_pages);
        free(arena);
    }
    return true;
}

void wj_arenas_release(wj_arenas *arenas, const wj_arena_block *block) {
    if (release_borrowed(arenas, block))
        return;
    wj_arena *arena = arenas->first;
    while (&arena->fd != block->fd)
        arena = arena->next;
    madvise(block->host, block->size, MADV_REMOVE);
    wj_huge_pages_remove_block(arena->huge_pages, block->offset, block->size);
    add_gap(arena, (extent){block->offset, block->offset + block->size});
}

static wj_arena *arena_at(wj_arenas *arenas, const uint8_t *host) {
    wj_arena *const lists[] = {arenas->first, arenas->first_borrowed};
    for (size_t i = 0; i < WJ_COUNT(lists); i++)
        for (wj_arena *arena = lists[i]; arena; arena = arena->next)
            if ((uintptr_t)host - (uintptr_t)arena->view < arena->size)
                return arena;
    return NULL;
}

// Unlike mincore, this counts pages that are swapped out.
bool wj_arenas_is_blank(wj_arenas *arenas, const uint8_t *host, uint64_t size) {
    const wj_arena *arena = arena_at(arenas, host);
    if (!arena)
        return false;
    off_t offset = host - arena->view;
    wj_guard_pin();
    off_t data = lseek(arena->fd, offset, SEEK_DATA);
    bool is_blank = data < 0 ? errno == ENXIO : (uint64_t)(data - offset) >= size;
    wj_guard_unpin();
    return is_blank;
}

void wj_arenas_expect_writes(wj_arenas *arenas, const uint8_t *host, uint64_t size) {
    wj_arena *arena = arena_at(arenas, host);
    if (arena)
        wj_huge_pages_expect(arena->huge_pages, (uint64_t)(host - arena->view), size);
}

bool wj_arenas_keep_out(const wj_arenas *arenas, uint64_t address, wj_region *region) {
    const wj_arena *const lists[] = {arenas->first, arenas->first_borrowed};
    for (size_t i = 0; i < WJ_COUNT(lists); i++)
        for (const wj_arena *arena = lists[i]; arena; arena = arena->next)
            if (!wj_keep_out(region, address, (uintptr_t)arena->view,
                             (uintptr_t)arena->view + arena->size))
                return false;
    return true;
}

void wj_arenas_survey(wj_arenas *arenas) {
    wj_guard_pin();
    for (wj_arena *arena = arenas->first; arena; arena = arena->next)
        wj_huge_pages_survey(arena->huge_pages, arena->fd);
    wj_guard_unpin();
}

void wj_arenas_abandon(wj_arenas *arenas) {
    for (const wj_arena *arena = arenas->first; arena; arena = arena->next)
        close(arena->fd);
    for (const wj_arena *arena = arenas->first_borrowed; arena; arena = arena->next)
        close(arena->fd);
    if (arenas->folder >= 0)
        close(arenas->folder);
}
