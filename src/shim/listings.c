// The libc functions that list a folder. One such as /dev gives the host's entries and then the
// GPUs'. libc's glob and scandir read folders by inner names, so they are led through these.
#include "driver/debug_link.h"
#include "shim/attaching.h"
#include "shim/intercept.h"
#include "shim/nodes.h"
#include "shim/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// Records are reused and never freed, so the list needs no lock, which a fork could leave held.
typedef struct merged {
    struct merged *next;
    DIR *_Atomic host; // NULL in a free record.
    DIR *tree;
    char folder[WJ_PATH_BYTES];
} merged;

static merged *_Atomic listings;

static merged *find(const DIR *stream) {
    merged *listing = stream ? listings : NULL;
    while (listing && listing->host != stream)
        listing = listing->next;
    return listing;
}

static merged *take_record(DIR *stream) {
    for (merged *listing = listings; listing; listing = listing->next)
        if (atomic_compare_exchange_strong(&listing->host, &(DIR *){NULL}, stream))
            return listing;
    merged *listing = malloc(sizeof *listing);
    if (!listing)
        return NULL;
    *listing = (merged){.next = listings, .host = stream};
    while (!atomic_compare_exchange_weak(&listings, &listing->next, listing)) {
    }
    return listing;
}

// A folder's file system costs less to learn than its path.
static bool is_on_dev_or_sys(int fd) {
    static const char *const roots[] = {"/dev", "/sys"};
    static _Atomic dev_t filesystems[2];
    struct stat status, root;
    if (fstat(fd, &status) < 0)
        return false;
    for (unsigned i = 0; i < 2; i++) {
        if (!filesystems[i] && stat(roots[i], &root) == 0)
            filesystems[i] = root.st_dev;
        if (filesystems[i] == status.st_dev)
            return true;
    }
    return false;
}

static DIR *merge(DIR *stream) {
    char folder[WJ_PATH_BYTES], place[WJ_PATH_BYTES];
    int saved_errno = errno;
    bool merges = stream && is_on_dev_or_sys(dirfd(stream)) &&
                  wj_place_of_descriptor(dirfd(stream), folder) &&
                  wj_folder_has_gpu_entries(folder) && wj_place_in_tree(folder, place);
    DIR *tree = merges ? opendir(place) : NULL;
    merged *listing = tree ? take_record(stream) : NULL;
    if (listing) {
        listing->tree = tree;
        memcpy(listing->folder, folder, sizeof folder);
    } else if (tree) {
        closedir(tree);
    }
    errno = saved_errno;
    return stream;
}

WJ_INTERCEPT(DIR *, opendir, const char *path) {
    return merge(WJ_NEXT(opendir)(WJ_REDIRECT(path)));
}

WJ_INTERCEPT(DIR *, fdopendir, int fd) {
    return merge(WJ_NEXT(fdopendir)(fd));
}

WJ_INTERCEPT(int, closedir, DIR *stream) {
    merged *listing = find(stream);
    if (listing) {
        WJ_NEXT(closedir)(listing->tree);
        listing->host = NULL;
    }
    return WJ_NEXT(closedir)(stream);
}

WJ_INTERCEPT(void, rewinddir, DIR *stream) {
    const merged *listing = find(stream);
    if (listing)
        WJ_NEXT(rewinddir)(listing->tree);
    WJ_NEXT(rewinddir)(stream);
}

// Positions are those of the host's entries, so the GPUs' follow any of them.
WJ_INTERCEPT(void, seekdir, DIR *stream, long position) {
    const merged *listing = find(stream);
    if (listing)
        rewinddir(listing->tree);
    WJ_NEXT(seekdir)(stream, position);
}

static struct dirent *with_true_type(DIR *stream, struct dirent *entry) {
    if (!entry || entry->d_type != DT_REG || !wj_node_may_be_named(entry->d_name))
        return entry;
    struct stat status;
    int saved_errno = errno;
    if (fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        entry->d_type = IFTODT(status.st_mode);
    errno = saved_errno;
    return entry;
}

// A debugger attaches to every thread that it finds, and these must go on: see
// util/untraced.h.
static bool is_hidden_thread(DIR *stream, const struct dirent *entry) {
    char folder[WJ_PATH_BYTES];
    int saved_errno = errno;
    bool hides = wj_is_gpu_debugger() && wj_place_of_descriptor(dirfd(stream), folder) &&
                 fnmatch("/proc/*/task", folder, FNM_PATHNAME) == 0 &&
                 wj_thread_is_named(dirfd(stream), entry->d_name, "");
    errno = saved_errno;
    return hides;
}

WJ_INTERCEPT(struct dirent *, readdir, DIR *stream) {
    const merged *listing = find(stream);
    struct dirent *entry;
    while ((entry = WJ_NEXT(readdir)(stream)))
        if (listing ? !wj_entry_belongs_to_gpus(listing->folder, entry->d_name)
                    : !is_hidden_thread(stream, entry))
            return with_true_type(stream, entry);
    while (listing && (entry = WJ_NEXT(readdir)(listing->tree)))
        if (wj_entry_belongs_to_gpus(listing->folder, entry->d_name))
            return with_true_type(listing->tree, entry);
    return NULL;
}

// On a 64-bit host, each function and its twin take the same structure.
WJ_INTERCEPT(struct dirent *, readdir64, DIR *stream) {
    return wj_intercept_readdir(stream);
}

static size_t size_of(const struct dirent *entry) {
    return offsetof(struct dirent, d_name) + strlen(entry->d_name) + 1;
}

WJ_INTERCEPT(int, readdir_r, DIR *stream, struct dirent *entry, struct dirent **result) {
    if (!find(stream)) {
        int error = WJ_NEXT(readdir_r)(stream, entry, result);
        if (!error)
            with_true_type(stream, *result);
        return error;
    }
    const struct dirent *next = wj_intercept_readdir(stream);
    *result = next ? memcpy(entry, next, size_of(next)) : NULL;
    return 0;
}

WJ_INTERCEPT(int, readdir64_r, DIR *stream, struct dirent *entry, struct dirent **result) {
    return wj_intercept_readdir_r(stream, entry, result);
}

typedef int entry_filter(const struct dirent *entry);
typedef int entry_order(const void *left, const void *right);

static int scan(DIR *stream, struct dirent ***list, entry_filter *filter, entry_order *order) {
    struct dirent **kept = NULL;
    size_t count = 0;
    for (const struct dirent *entry; (entry = wj_intercept_readdir(stream));) {
        if (filter && !filter(entry))
            continue;
        void *grown = reallocarray((void *)kept, count + 1, sizeof(struct dirent *));
        kept = grown ? (struct dirent **)grown : kept;
        if (!grown || !(kept[count] = calloc(1, sizeof *entry))) {
            while (count)
                free(kept[--count]);
            free((void *)kept);
            return -1;
        }
        memcpy(kept[count++], entry, size_of(entry));
    }
    if (order && count)
        qsort((void *)kept, count, sizeof(struct dirent *), order);
    *list = kept;
    return (int)count;
}

WJ_INTERCEPT(int, scandirat, int at, const char *path, struct dirent ***list, entry_filter *filter,
             entry_order *order) {
    if (!wj_path_leads_to_gpus(at, path))
        return WJ_NEXT(scandirat)(at, WJ_REDIRECT_AT(at, path), list, filter, order);
    int fd = openat(at, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = fd < 0 ? NULL : wj_intercept_fdopendir(fd);
    if (!stream)
        return -1;
    int count = scan(stream, list, filter, order);
    wj_intercept_closedir(stream);
    return count;
}

WJ_INTERCEPT(int, scandirat64, int at, const char *path, struct dirent ***list,
             entry_filter *filter, entry_order *order) {
    return wj_intercept_scandirat(at, path, list, filter, order);
}

#define SCANDIR(name)                                                                              \
    WJ_INTERCEPT(int, name, const char *path, struct dirent ***list, entry_filter *filter,         \
                 entry_order *order) {                                                             \
        return wj_intercept_scandirat(AT_FDCWD, path, list, filter, order);                        \
    }
SCANDIR(scandir)
SCANDIR(scandir64)

static void *open_for_glob(const char *path) {
    return wj_intercept_opendir(path);
}

static struct dirent *read_for_glob(void *stream) {
    return wj_intercept_readdir(stream);
}

static void close_for_glob(void *stream) {
    wj_intercept_closedir(stream);
}

// A caller with functions of its own reaches this library through those.
WJ_INTERCEPT(int, glob, const char *pattern, int flags, void *on_error, glob_t *found) {
    if (!found || flags & GLOB_ALTDIRFUNC)
        return WJ_NEXT(glob)(pattern, flags, on_error, found);
    found->gl_opendir = open_for_glob;
    found->gl_readdir = read_for_glob;
    found->gl_closedir = close_for_glob;
    found->gl_stat = stat;
    found->gl_lstat = lstat;
    int result = WJ_NEXT(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
    found->gl_flags &= ~GLOB_ALTDIRFUNC;
    return result;
}

WJ_INTERCEPT(int, glob64, const char *pattern, int flags, void *on_error, glob_t *found) {
    return wj_intercept_glob(pattern, flags, on_error, found);
}
