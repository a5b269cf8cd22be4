#include "daemon/folder.h"

#include "daemon/tree.h"
#include "protocol/runtime_folder.h"
#include "protocol/wire.h"
#include "util/log.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// A daemon that is starting or ending holds its lock for a moment without listening.
enum { LOCK_ATTEMPTS = 200, LOCK_PAUSE_MILLISECONDS = 10 };
// One whose program has just ended still listens for a moment, and a connection would prolong that.
enum { QUIET_ATTEMPTS = 100 };

static int open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

// Where locks do not work, no sweep can take one either.
static bool try_lock(int fd) {
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static void remove_tree(const wj_folder *folder) {
    char root[PATH_MAX + sizeof WJ_TREE_NAME];
    (void)snprintf(root, sizeof root, "%s/" WJ_TREE_NAME, folder->path);
    wj_tree_remove(root);
}

static void remove_leftovers(const wj_folder *folder) {
    unlinkat(folder->lock, WJ_SOCKET_NAME, 0);
    remove_tree(folder);
}

static bool make_random(char *path) {
    return mkdtemp(path);
}

static bool make_or_find(char *path) {
    struct stat status;
    if (mkdir(path, 0700) == 0)
        return true;
    if (errno != EEXIST)
        return false;
    if (lstat(path, &status) < 0)
        return errno == ENOENT && make_or_find(path);
    errno = EACCES;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

static bool make_temporary(wj_folder *folder, const char *name, bool (*make)(char *path)) {
    const char *parents[] = {getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/dev/shm", "/tmp"};
    *folder = (wj_folder){.lock = -1, .is_temporary = true};
    for (size_t i = 0; i < WJ_COUNT(parents); i++) {
        char parent[PATH_MAX];
        struct sockaddr_un address;
        if (parents[i] && realpath(parents[i], parent) &&
            snprintf(folder->path, PATH_MAX, "%s/%s", parent, name) < PATH_MAX &&
            wj_wire_address(folder->path, &address) && make(folder->path))
            return true;
    }
    wj_log("cannot make a folder in /tmp: %m");
    return false;
}

bool wj_folder_claim_private(wj_folder *folder) {
    if (!make_temporary(folder, "wavejit-private-XXXXXX", make_random))
        return false;
    folder->lock = open_folder(folder->path);
    (void)flock(folder->lock, LOCK_EX);
    return true;
}

bool wj_folder_find_for_job(wj_folder *folder, uint64_t job) {
    char name[32];
    (void)snprintf(name, sizeof name, "wavejit-job-%016" PRIx64, job);
    return make_temporary(folder, name, make_or_find);
}

static bool is_still_at_its_path(const wj_folder *folder) {
    struct stat held, named;
    return fstat(folder->lock, &held) == 0 && stat(folder->path, &named) == 0 &&
           held.st_ino == named.st_ino;
}

bool wj_folder_try_claim(wj_folder *folder) {
    folder->lock = open_folder(folder->path);
    if (folder->lock < 0)
        return false;
    // Whoever had the lock before may have removed the folder.
    if (!try_lock(folder->lock) || !is_still_at_its_path(folder)) {
        close(folder->lock);
        return false;
    }
    remove_leftovers(folder);
    return true;
}

// Only a socket that refuses connections is stale. Any other may be a live program's.
static bool socket_is_free(const wj_folder *folder) {
    struct stat status;
    if (fstatat(folder->lock, WJ_SOCKET_NAME, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return true;
    if (!S_ISSOCK(status.st_mode)) {
        wj_log("%s/" WJ_SOCKET_NAME " is in the way, and is not a socket", folder->path);
        return false;
    }
    int socket = wj_wire_connect(folder->path);
    if (socket < 0 && (errno == ECONNREFUSED || errno == ENOENT))
        return true;
    if (socket >= 0)
        close(socket);
    wj_log("a daemon is already running at %s/" WJ_SOCKET_NAME
           "; use --attach, or another WAVEJIT_RUNTIME_DIR",
           folder->path);
    return false;
}

static bool make_shared(wj_folder *folder) {
    char name[PATH_MAX];
    wj_runtime_folder_name(name);
    wj_folder_state state = wj_runtime_folder_resolve(name, folder->path);
    if (state != WJ_FOLDER_MISSING)
        return state == WJ_FOLDER_USABLE;
    mode_t mask = umask(0);
    wj_make_folders(name, 0700);
    int error = errno;
    umask(mask);
    state = wj_runtime_folder_resolve(name, folder->path);
    if (state == WJ_FOLDER_MISSING)
        wj_log("cannot make the runtime folder %s: %s", name, strerror(error));
    return state == WJ_FOLDER_USABLE;
}

bool wj_folder_claim_shared(wj_folder *folder) {
    *folder = (wj_folder){.lock = -1};
    if (!make_shared(folder))
        return false;
    folder->lock = open_folder(folder->path);
    if (folder->lock < 0) {
        wj_log("cannot open the runtime folder %s: %m", folder->path);
        return false;
    }
    for (unsigned attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        bool locked = try_lock(folder->lock);
        if ((locked || attempt >= QUIET_ATTEMPTS) && !socket_is_free(folder))
            return false;
        if (locked) {
            remove_leftovers(folder);
            return true;
        }
        poll(NULL, 0, LOCK_PAUSE_MILLISECONDS);
    }
    wj_log("a daemon is already running in %s, though its socket is gone", folder->path);
    return false;
}

static ino_t socket_inode(const wj_folder *folder) {
    struct stat status;
    bool found = fstatat(folder->lock, WJ_SOCKET_NAME, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return found ? status.st_ino : 0;
}

int wj_folder_listen(wj_folder *folder) {
    int listener = wj_wire_listen(folder->path);
    if (listener >= 0)
        folder->socket_inode = socket_inode(folder);
    return listener;
}

void wj_folder_clean(const wj_folder *folder) {
    // If someone removed the folder, its path may now be another daemon's.
    if (!is_still_at_its_path(folder))
        return;
    // The socket goes last, since scripts take that to mean that the folder is theirs again.
    remove_tree(folder);
    if (socket_inode(folder) == folder->socket_inode)
        unlinkat(folder->lock, WJ_SOCKET_NAME, 0);
    if (folder->is_temporary)
        wj_tree_remove(folder->path);
}

// A folder without its marker is still being made, and may not be locked yet.
static bool is_abandoned(int fd, const char *marker) {
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
           faccessat(fd, marker, F_OK, 0) == 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
           faccessat(fd, marker, F_OK, 0) == 0;
}

void wj_folder_sweep(const char *beside, const char *names, const char *marker) {
    char *pattern = wj_format("%.*s/%s", (int)(strrchr(beside, '/') - beside), beside, names);
    glob_t found;
    int error = glob(pattern, GLOB_NOSORT | GLOB_BRACE, NULL, &found);
    free(pattern);
    if (error)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        int fd = open_folder(found.gl_pathv[i]);
        if (fd < 0)
            continue;
        if (is_abandoned(fd, marker))
            wj_tree_remove(found.gl_pathv[i]);
        close(fd);
    }
    globfree(&found);
}

void wj_folder_sweep_beside(const wj_folder *folder) {
    wj_folder_sweep(folder->path, "wavejit-{private-??????,job-????????????????}", WJ_SOCKET_NAME);
}
