// Listing a folder costs too much to do for each entry, so a tally file holds one byte for each
// block in use. Appending is atomic, so writers need no lock, and each listing corrects the tally.
#include "exec/eviction.h"

#include "util/util.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, KEY_DIGITS = 32, KEPT_PERCENT = 80 };

typedef struct {
    char name[48];
    int64_t last_use;
    uint64_t blocks;
} entry;

static uint64_t blocks_of(uint64_t bytes) {
    return wj_round_up(bytes, BLOCK_BYTES) / BLOCK_BYTES;
}

static bool is_entry(const char *name) {
    return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
           strncmp(name + KEY_DIGITS, WJ_ENTRY_SUFFIX, strlen(WJ_ENTRY_SUFFIX)) == 0 &&
           strlen(name) < sizeof((entry *)0)->name;
}

static entry *list(DIR *folder, size_t *count) {
    size_t capacity = 256;
    entry *entries = wj_allocate(capacity, sizeof *entries);
    struct stat status;
    for (const struct dirent *file = NULL; (file = readdir(folder));) {
        if (!is_entry(file->d_name) ||
            fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        if (*count == capacity)
            entries = wj_reallocate(entries, capacity *= 2, sizeof *entries);
        entry *added = &entries[(*count)++];
        memcpy(added->name, file->d_name, strlen(file->d_name) + 1);
        added->last_use = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
        added->blocks = blocks_of((uint64_t)status.st_size);
    }
    return entries;
}

static int oldest_first(const void *a, const void *b) {
    int64_t first = ((const entry *)a)->last_use, second = ((const entry *)b)->last_use;
    return (first > second) - (first < second);
}

// Returns the blocks that are left.
static uint64_t trim(DIR *folder, uint64_t most_blocks) {
    size_t count = 0;
    entry *entries = list(folder, &count);
    uint64_t blocks = 0;
    for (size_t i = 0; i < count; i++)
        blocks += entries[i].blocks;
    qsort(entries, count, sizeof *entries, oldest_first);
    for (size_t i = 0; i < count && blocks > most_blocks; i++) {
        unlinkat(dirfd(folder), entries[i].name, 0);
        blocks -= entries[i].blocks;
    }
    free(entries);
    return blocks;
}

static uint64_t length_of(int tally) {
    struct stat status;
    return fstat(tally, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static void recount(const char *path, int tally, uint64_t most_blocks) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    uint64_t before = length_of(tally);
    uint64_t left = trim(folder, most_blocks * KEPT_PERCENT / 100);
    uint64_t after = length_of(tally);
    // Others may have added entries that the listing missed.
    (void)!ftruncate(tally, (off_t)(left + (after > before ? after - before : 0)));
    closedir(folder);
}

void wj_eviction_count(const char *folder, uint64_t bytes, uint64_t limit) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/wavejit.tally", folder);
    int tally = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    uint64_t blocks = blocks_of(bytes);
    char *marks = wj_allocate(blocks, 1);
    bool counted = write(tally, marks, blocks) == (ssize_t)blocks;
    free(marks);
    uint64_t total = length_of(tally);
    // A tally that has only now begun knows nothing of older entries.
    if (!counted || total == blocks || total > limit / BLOCK_BYTES)
        recount(folder, tally, limit / BLOCK_BYTES);
    if (tally >= 0)
        close(tally);
}
