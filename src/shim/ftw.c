// ftw and nftw, for walks that would meet the GPUs' files. They are made with fts.c, for its
// reason.
#include "shim/intercept.h"
#include "shim/paths.h"
#include "util/util.h"

#include <errno.h>
#include <fts.h>
#include <ftw.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int old_visitor(const char *path, const struct stat *status, int type);
typedef int visitor(const char *path, const struct stat *status, int type, struct FTW *position);

typedef struct {
    visitor *visit;
    old_visitor *visit_old;
    int flags;
    int start; // The working directory, with FTW_CHDIR.
    dev_t filesystem;
    void *seen; // Folders, of which none is walked twice, however many links lead there.
} tour;

enum { NOT_REPORTED = -1 };

static int compare_files(const void *left, const void *right) {
    return memcmp(left, right, 2 * sizeof(uint64_t));
}

static bool is_new(tour *self, const struct stat *status) {
    const uint64_t file[2] = {status->st_dev, status->st_ino};
    if (tfind(file, &self->seen, compare_files))
        return false;
    void *copy = memcpy(wj_allocate(1, sizeof file), file, sizeof file);
    return wj_require_memory(tsearch(copy, &self->seen, compare_files));
}

// fts_number marks a folder that is being walked.
static int type_of(tour *self, FTS *walk, FTSENT *entry) {
    if (entry->fts_level == FTS_ROOTLEVEL)
        self->filesystem = entry->fts_statp->st_dev;
    bool is_elsewhere = self->flags & FTW_MOUNT && entry->fts_statp->st_dev != self->filesystem;
    switch (entry->fts_info) {
    case FTS_D:
        if (is_elsewhere || !is_new(self, entry->fts_statp))
            return NOT_REPORTED;
        if (!fts_children(walk, 0) && errno)
            return FTW_DNR;
        entry->fts_number = 1;
        return self->flags & FTW_DEPTH ? NOT_REPORTED : FTW_D;
    case FTS_DP: return self->flags & FTW_DEPTH && entry->fts_number ? FTW_DP : NOT_REPORTED;
    case FTS_DC: return NOT_REPORTED;
    case FTS_NS: return FTW_NS;
    case FTS_SL: return FTW_SL;
    case FTS_SLNONE: return self->visit ? FTW_SLN : FTW_NS;
    default: return is_elsewhere ? NOT_REPORTED : FTW_F;
    }
}

static int report(const tour *self, const FTSENT *entry, int type) {
    if (!self->visit)
        return self->visit_old(entry->fts_path, entry->fts_statp, type);
    struct FTW position = {.base = entry->fts_pathlen - entry->fts_namelen,
                           .level = entry->fts_level};
    if (self->flags & FTW_CHDIR) {
        char *folder = wj_format("%.*s.", position.base, entry->fts_path);
        int failed = chdir(folder);
        free(folder);
        if (failed)
            return -1;
    }
    int result = self->visit(entry->fts_path, entry->fts_statp, type, &position);
    return self->flags & FTW_CHDIR && fchdir(self->start) < 0 ? -1 : result;
}

static int visit_all(tour *self, FTS *walk) {
    for (FTSENT *entry; (entry = fts_read(walk));) {
        int type = type_of(self, walk, entry);
        int result = type == NOT_REPORTED ? 0 : report(self, entry, type);
        bool skips = self->flags & FTW_ACTIONRETVAL &&
                     (result == FTW_SKIP_SUBTREE || result == FTW_SKIP_SIBLINGS);
        if (result && !skips)
            return result;
        if (skips || !entry->fts_number)
            fts_set(walk, entry, FTS_SKIP);
        for (FTSENT *next = entry; result == FTW_SKIP_SIBLINGS && (next = next->fts_link);)
            fts_set(walk, next, FTS_SKIP);
    }
    return 0;
}

static int make_tour(const char *path, tour self) {
    if (self.flags & FTW_CHDIR && (self.start = open(".", O_PATH | O_CLOEXEC)) < 0)
        return -1;
    char *root = wj_copy_text(path);
    for (size_t length = strlen(root); length > 1 && root[length - 1] == '/';)
        root[--length] = '\0';
    int options = FTS_NOCHDIR | (self.flags & FTW_PHYS ? FTS_PHYSICAL : FTS_LOGICAL);
    FTS *walk = fts_open((char *[]){root, NULL}, options, NULL);
    int result = walk ? visit_all(&self, walk) : -1, error = errno;
    if (walk)
        fts_close(walk);
    if (self.flags & FTW_CHDIR)
        close(self.start);
    tdestroy(self.seen, free);
    free(root);
    errno = error;
    return result;
}

// On a 64-bit host, each function and its twin take the same structure.
#define WALKS(old_name, name)                                                                      \
    WJ_INTERCEPT(int, old_name, const char *path, old_visitor *visit, int descriptors) {           \
        return wj_path_leads_to_gpus(AT_FDCWD, path)                                               \
                   ? make_tour(path, (tour){.visit_old = visit})                                   \
                   : WJ_NEXT(old_name)(path, visit, descriptors);                                  \
    }                                                                                              \
    WJ_INTERCEPT(int, name, const char *path, visitor *visit, int descriptors, int flags) {        \
        return wj_path_leads_to_gpus(AT_FDCWD, path)                                               \
                   ? make_tour(path, (tour){.visit = visit, .flags = flags})                       \
                   : WJ_NEXT(name)(path, visit, descriptors, flags);                               \
    }
WALKS(ftw, nftw)
WALKS(ftw64, nftw64)
