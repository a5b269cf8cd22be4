#include "exec/cache.h"

#include "exec/eviction.h"
#include "protocol/settings.h"
#include "util/log.h"
#include "util/util.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// An entry's modification time is its last use, to within this.
enum { TOUCH_SECONDS = 60 };

// Followed by the code.
typedef struct {
    uint64_t checksum; // Of all that follows.
    wj_key key;
    uint32_t size;
    uint32_t entry;
} header;

static bool is_private(const struct stat *status) {
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool choose_folder(char *folder, size_t size) {
    const char *chosen = wj_settings()->cache_folder;
    const char *base = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    struct stat status;
    if (chosen)
        return (size_t)snprintf(folder, size, "%s", chosen) < size;
    if (base && *base == '/')
        return (size_t)snprintf(folder, size, "%s/wavejit", base) < size;
    // Under sudo, it may be someone else's.
    return home && *home == '/' && stat(home, &status) == 0 && status.st_uid == geteuid() &&
           (size_t)snprintf(folder, size, "%s/.cache/wavejit", home) < size;
}

static bool is_usable(const char *folder) {
    struct stat status;
    if (stat(folder, &status) < 0)
        wj_make_folders(folder, 0700);
    if (stat(folder, &status) < 0 || !S_ISDIR(status.st_mode))
        return false;
    if (!is_private(&status))
        wj_log("not using the cache %s: %s", folder,
               status.st_uid == geteuid() ? "others can write to it" : "another user owns it");
    return is_private(&status);
}

void wj_cache_open(wj_cache *cache) {
    cache->limit = (uint64_t)wj_settings()->cache_mebibytes << 20;
    if (wj_settings()->cache == WJ_CACHE_OFF ||
        !choose_folder(cache->folder, sizeof cache->folder) || !is_usable(cache->folder))
        cache->folder[0] = '\0';
}

static void name_entry(const wj_cache *cache, wj_key key, const char *suffix, char path[PATH_MAX]) {
    (void)snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 WJ_ENTRY_SUFFIX "%s",
                   cache->folder, key.high, key.low, suffix);
}

static header describe(wj_key key, wj_blob blob) {
    header made = {.key = key, .size = blob.size, .entry = blob.entry};
    made.checksum = XXH3_64bits_withSeed(blob.bytes, blob.size, XXH3_64bits(&made, sizeof made));
    return made;
}

static bool read_entry(const wj_cache *cache, int fd, wj_key key, wj_blob *blob) {
    struct stat status;
    header found;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || !is_private(&status) ||
        (size_t)status.st_size <= sizeof found ||
        (uint64_t)status.st_size > WJ_MIN(cache->limit, INT32_MAX))
        return false;
    blob->size = (uint32_t)((size_t)status.st_size - sizeof found);
    blob->bytes = malloc(blob->size);
    struct iovec parts[] = {{&found, sizeof found}, {blob->bytes, blob->size}};
    if (!blob->bytes || readv(fd, parts, WJ_COUNT(parts)) != status.st_size)
        return false;
    blob->entry = found.entry;
    header expected = describe(key, *blob);
    if (memcmp(&found, &expected, sizeof found) != 0)
        return false;
    if (time(NULL) - status.st_mtime > TOUCH_SECONDS)
        futimens(fd, NULL);
    return true;
}

bool wj_cache_load(const wj_cache *cache, wj_key key, wj_blob *blob) {
    if (!cache->folder[0])
        return false;
    char path[PATH_MAX];
    name_entry(cache, key, "", path);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    *blob = (wj_blob){0};
    bool sound = read_entry(cache, fd, key, blob);
    close(fd);
    if (!sound) {
        free(blob->bytes);
        *blob = (wj_blob){0};
        unlink(path);
    }
    return sound;
}

// An entry appears whole, by renaming. It is not synced: after a crash, the checksum finds it out.
void wj_cache_store(const wj_cache *cache, wj_key key, wj_blob blob) {
    size_t size = sizeof(header) + blob.size;
    if (!cache->folder[0] || size > cache->limit / 2)
        return;
    char path[PATH_MAX], partial[PATH_MAX];
    name_entry(cache, key, "", path);
    name_entry(cache, key, ".XXXXXX", partial);
    int fd = mkostemp(partial, O_CLOEXEC);
    if (fd < 0)
        return;
    header first = describe(key, blob);
    struct iovec parts[] = {{&first, sizeof first}, {blob.bytes, blob.size}};
    bool written = writev(fd, parts, WJ_COUNT(parts)) == (ssize_t)size;
    if (close(fd) == 0 && written && rename(partial, path) == 0)
        wj_eviction_count(cache->folder, size, cache->limit);
    else
        unlink(partial);
}
