// libc's fts reads folders by inner names, which cannot be intercepted, and has no hooks. So a walk
// that would meet the GPUs' files is made here, as fts(3) describes it. All others stay libc's.
//
// The walk never changes the working directory, which a caller of fts_accpath cannot tell. libc's
// fts_set only marks an entry, and serves both kinds.
#include "shim/intercept.h"
#include "shim/paths.h"
#include "util/util.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { OURS = 1 << 30 }; // In fts_options.
typedef int entry_order(const void *left, const void *right);

// An entry is one block: the header with its name, then its status and its path.
static FTSENT *make_entry(FTSENT *parent, const char *name) {
    const char *folder = parent ? parent->fts_path : "";
    bool needs_slash = *folder && folder[strlen(folder) - 1] != '/';
    size_t header = wj_round_up(sizeof(FTSENT) + strlen(name), _Alignof(struct stat));
    size_t length = strlen(folder) + needs_slash + strlen(name);
    char *block = wj_allocate(1, header + sizeof(struct stat) + length + 1);
    FTSENT *entry = (FTSENT *)block;
    entry->fts_statp = (struct stat *)(block + header);
    entry->fts_accpath = entry->fts_path = block + header + sizeof(struct stat);
    stpcpy(stpcpy(stpcpy(entry->fts_path, folder), needs_slash ? "/" : ""), name);
    entry->fts_pathlen = (unsigned short)length;
    const char *slash = strrchr(name, '/');
    name = slash && (slash != name || slash[1]) ? slash + 1 : name;
    stpcpy(block + offsetof(FTSENT, fts_name), name);
    entry->fts_namelen = (unsigned short)strlen(name);
    entry->fts_parent = parent;
    entry->fts_level = (short)(parent ? parent->fts_level + 1 : FTS_ROOTPARENTLEVEL);
    entry->fts_instr = FTS_NOINSTR;
    return entry;
}

static void free_list(FTSENT *entry) {
    for (FTSENT *next; entry; entry = next) {
        next = entry->fts_link;
        free(entry);
    }
}

static bool is_dot(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static unsigned short examine(const FTS *walk, FTSENT *entry, bool follows) {
    struct stat *status = entry->fts_statp;
    follows |= (walk->fts_options & FTS_LOGICAL) != 0;
    if ((follows ? stat : lstat)(entry->fts_path, status) < 0) {
        int error = errno;
        if (follows && lstat(entry->fts_path, status) == 0)
            return FTS_SLNONE;
        entry->fts_errno = error;
        return FTS_NS;
    }
    entry->fts_dev = status->st_dev;
    entry->fts_ino = status->st_ino;
    entry->fts_nlink = status->st_nlink;
    if (!S_ISDIR(status->st_mode))
        return S_ISLNK(status->st_mode) ? FTS_SL : S_ISREG(status->st_mode) ? FTS_F : FTS_DEFAULT;
    if (entry->fts_level > FTS_ROOTLEVEL && is_dot(entry->fts_name))
        return FTS_DOT;
    for (FTSENT *above = entry->fts_parent; above->fts_parent; above = above->fts_parent)
        if (above->fts_dev == entry->fts_dev && above->fts_ino == entry->fts_ino) {
            entry->fts_cycle = above;
            return FTS_DC;
        }
    return FTS_D;
}

// Keeps the list in the caller's order, or else in that of arrival.
static void insert(const FTS *walk, FTSENT **list, FTSENT *entry) {
    while (*list &&
           (!walk->fts_compar || walk->fts_compar((const void *)list, (const void *)&entry) <= 0))
        list = &(*list)->fts_link;
    entry->fts_link = *list;
    *list = entry;
}

// Fills fts_child.
static bool read_children(FTS *walk) {
    free_list(walk->fts_child);
    walk->fts_child = NULL;
    DIR *stream = opendir(walk->fts_cur->fts_path);
    if (!stream)
        return false;
    for (const struct dirent *found; (found = readdir(stream));) {
        if (is_dot(found->d_name) && !(walk->fts_options & FTS_SEEDOT))
            continue;
        FTSENT *child = make_entry(walk->fts_cur, found->d_name);
        child->fts_info = examine(walk, child, false);
        insert(walk, &walk->fts_child, child);
    }
    closedir(stream);
    return true;
}

WJ_INTERCEPT(FTS *, fts_open, char *const *paths, int options, entry_order *order) {
    bool meets_gpus = false;
    for (char *const *path = paths; *path; path++)
        meets_gpus |= wj_path_leads_to_gpus(AT_FDCWD, *path);
    if (!meets_gpus || options & ~FTS_OPTIONMASK)
        return WJ_NEXT(fts_open)(paths, options, order);
    FTS *walk = wj_allocate(1, sizeof *walk);
    *walk = (FTS){.fts_options = options | FTS_NOCHDIR | OURS, .fts_compar = order};
    FTSENT *top = make_entry(NULL, "");
    walk->fts_cur = make_entry(top, "");
    walk->fts_cur->fts_info = FTS_INIT;
    for (; *paths; paths++) {
        FTSENT *root = make_entry(top, *paths);
        root->fts_info = examine(walk, root, options & FTS_COMFOLLOW);
        insert(walk, &walk->fts_cur->fts_link, root);
    }
    return walk;
}

// For a folder that has just been visited in preorder. Returns it again if it has nothing to visit.
static FTSENT *descend(FTS *walk, bool skips) {
    FTSENT *folder = walk->fts_cur;
    if (folder->fts_level == FTS_ROOTLEVEL)
        walk->fts_dev = folder->fts_dev;
    folder->fts_info = FTS_DP;
    if (skips || (walk->fts_options & FTS_XDEV && folder->fts_dev != walk->fts_dev)) {
        free_list(walk->fts_child);
        walk->fts_child = NULL;
    } else if (!walk->fts_child && !read_children(walk)) {
        folder->fts_errno = errno;
        folder->fts_info = FTS_DNR;
    }
    FTSENT *first = walk->fts_child;
    walk->fts_child = NULL;
    return first ? first : folder;
}

static FTSENT *leave(FTSENT *entry) {
    FTSENT *next = entry->fts_link, *parent = entry->fts_parent;
    free(entry);
    if (next)
        return next;
    parent->fts_info = FTS_DP;
    if (parent->fts_parent)
        return parent;
    free(parent);
    errno = 0;
    return NULL;
}

static bool obeys_follow(const FTS *walk, FTSENT *entry) {
    if (entry->fts_instr != FTS_FOLLOW ||
        (entry->fts_info != FTS_SL && entry->fts_info != FTS_SLNONE))
        return false;
    entry->fts_instr = FTS_NOINSTR;
    entry->fts_info = examine(walk, entry, true);
    return true;
}

WJ_INTERCEPT(FTSENT *, fts_read, FTS *walk) {
    if (!(walk->fts_options & OURS))
        return WJ_NEXT(fts_read)(walk);
    FTSENT *entry = walk->fts_cur;
    if (!entry || obeys_follow(walk, entry))
        return entry;
    unsigned short instruction = entry->fts_instr;
    entry->fts_instr = FTS_NOINSTR;
    if (instruction == FTS_AGAIN) {
        entry->fts_info = examine(walk, entry, false);
        return entry;
    }
    entry = entry->fts_info == FTS_D ? descend(walk, instruction == FTS_SKIP) : leave(entry);
    // The caller may have marked entries that fts_children gave it.
    while (entry && entry->fts_instr == FTS_SKIP && entry->fts_info != FTS_DP)
        entry = leave(entry);
    if (entry)
        obeys_follow(walk, entry);
    return walk->fts_cur = entry;
}

WJ_INTERCEPT(FTSENT *, fts_children, FTS *walk, int options) {
    if (!(walk->fts_options & OURS))
        return WJ_NEXT(fts_children)(walk, options);
    const FTSENT *entry = walk->fts_cur;
    if (entry && entry->fts_info == FTS_D && !read_children(walk))
        return NULL;
    errno = 0;
    return entry && entry->fts_info == FTS_INIT ? entry->fts_link : walk->fts_child;
}

WJ_INTERCEPT(int, fts_close, FTS *walk) {
    if (!(walk->fts_options & OURS))
        return WJ_NEXT(fts_close)(walk);
    free_list(walk->fts_child);
    for (FTSENT *entry = walk->fts_cur, *parent; entry; entry = parent) {
        parent = entry->fts_parent;
        free_list(entry);
    }
    free(walk);
    return 0;
}

// On a 64-bit host, each function and its twin take the same structures.
WJ_INTERCEPT(FTS *, fts64_open, char *const *paths, int options, entry_order *order) {
    return wj_intercept_fts_open(paths, options, order);
}

WJ_INTERCEPT(FTSENT *, fts64_read, FTS *walk) {
    return wj_intercept_fts_read(walk);
}

WJ_INTERCEPT(FTSENT *, fts64_children, FTS *walk, int options) {
    return wj_intercept_fts_children(walk, options);
}

WJ_INTERCEPT(int, fts64_close, FTS *walk) {
    return wj_intercept_fts_close(walk);
}
