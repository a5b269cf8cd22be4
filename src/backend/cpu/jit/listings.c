#include "backend/cpu/jit/listings.h"

#include "protocol/settings.h"
#include "util/log.h"
#include "util/util.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_STEM = 160, STEM_TAIL = 24 };

static const char *const extensions[WJ_PART_COUNT] = {
    [WJ_PART_WAVE_IR] = "wave", [WJ_PART_LLVM_IR] = "ll", [WJ_PART_ASSEMBLY] = "s"};

// A long name loses its middle, as its end holds the offset.
static void make_stem(const char *name, char stem[LONGEST_STEM + 1]) {
    size_t length = strlen(name), kept = WJ_MIN(length, LONGEST_STEM);
    for (size_t i = 0; i < kept; i++) {
        char letter = name[i < LONGEST_STEM - STEM_TAIL ? i : i + length - kept];
        stem[i] = isalnum((unsigned char)letter) || letter == '+' ? letter : '_';
    }
    stem[kept] = '\0';
}

static bool write_file(const char *path, const char *text, size_t size) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    ssize_t written = 0;
    for (size_t done = 0; done < size && written >= 0; done += (size_t)written)
        written = write(fd, text + done, size - done);
    return close(fd) == 0 && written >= 0;
}

void wj_listings_dump(const char *name, wj_key key, const wj_reply *reply) {
    static atomic_bool warned;
    const char *folder = wj_settings()->dump_folder;
    if (!folder)
        return;
    char stem[LONGEST_STEM + 1], path[PATH_MAX];
    make_stem(name, stem);
    wj_make_folders(folder, 0777);
    for (unsigned part = 0; part < WJ_PART_COUNT; part++) {
        if (!extensions[part] || !reply->answer.sizes[part])
            continue;
        (void)snprintf(path, sizeof path, "%s/%s.%08" PRIx32 ".%s", folder, stem,
                       (uint32_t)(key.high >> 32), extensions[part]);
        if (!write_file(path, reply->parts[part], reply->answer.sizes[part]) &&
            !atomic_exchange(&warned, true))
            wj_log("cannot write the dump %s: %m", path);
    }
}

// Anyone can make files in /tmp, and an earlier process with this id may have left one.
static int open_perf_map(const char *path, bool first) {
    if (first)
        unlink(path);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | (first ? O_CREAT | O_EXCL : 0),
                0600);
}

void wj_listings_add_symbol(const char *name, const char *suffix, const void *code, size_t size) {
    static pid_t started_by, failed_in;
    if (!wj_settings()->perf_map || failed_in == getpid())
        return;
    char path[64];
    (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int fd = open_perf_map(path, started_by != getpid());
    started_by = getpid();
    if (fd < 0 || dprintf(fd, "%" PRIxPTR " %zx %s%s\n", (uintptr_t)code, size, name, suffix) < 0) {
        wj_log("cannot write %s: %m", path);
        failed_in = getpid();
    }
    if (fd >= 0)
        close(fd);
}
