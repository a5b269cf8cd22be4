// An object that has been exported lies in a sealed memfd, which is its descriptor, so it can pass
// to any process and outlive its maker. A change made through another import wakes nobody, so
// waits on such an object also look again from time to time.
#include "driver/syncobj.h"

#include "driver/process.h"
#include "util/futex.h"
#include "util/guard.h"
#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/stat.h>

#define SHORTEST_NAP (50 * WJ_MICROSECOND)
#define LONGEST_NAP (4 * WJ_MILLISECOND)

enum { SEALS = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW, TAG_BYTES = 24 };
static const char object_tag[TAG_BYTES] = "wavejit sync object";
static const char fence_tag[TAG_BYTES] = "wavejit sync file";

typedef struct {
    char tag[TAG_BYTES];
    _Atomic uint64_t point;
    _Atomic uint64_t arrivals; // Of fences, ever. A wait sees by it one that was reset again.
    atomic_bool has_fence;
} contents;

// One point of a wait. As in Linux, it stays reached though the object is reset.
typedef struct watch {
    wj_sync_point wanted;
    uint64_t arrivals; // When the wait began.
    bool reached;
    atomic_uint *wakes;
    LIST_ENTRY(watch) link;
} watch;

struct wj_syncobj {
    contents *state; // `own`, or the memfd's.
    contents own;
    int fd;
    uint32_t references;
    LIST_HEAD(, watch) watches;
};

wj_syncobj *wj_syncobj_create(void) {
    wj_syncobj *object = wj_allocate(1, sizeof *object);
    object->state = &object->own;
    object->fd = -1;
    object->references = 1;
    return object;
}

wj_syncobj *wj_syncobj_retain(wj_syncobj *object) {
    object->references++;
    return object;
}

void wj_syncobj_release(wj_syncobj *object) {
    if (--object->references)
        return;
    if (object->state != &object->own) {
        munmap(object->state, sizeof *object->state);
        wj_guard_close(&object->fd);
    }
    free(object);
}

uint64_t wj_syncobj_point(const wj_syncobj *object) {
    return object->state->point;
}

bool wj_syncobj_has_reached(const wj_syncobj *object, uint64_t point) {
    return point ? object->state->point >= point : object->state->has_fence;
}

static bool look(watch *self) {
    const wj_syncobj *object = self->wanted.object;
    self->reached |= wj_syncobj_has_reached(object, self->wanted.point) ||
                     (!self->wanted.point && object->state->arrivals != self->arrivals);
    return self->reached;
}

static void wake_watches(wj_syncobj *object) {
    watch *each;
    LIST_FOREACH(each, &object->watches, link) {
        look(each);
        ++*each->wakes;
        wj_futex_wake(each->wakes, 1);
    }
}

void wj_syncobj_reset(wj_syncobj *object) {
    object->state->has_fence = false;
    object->state->point = 0;
}

void wj_syncobj_add_point(wj_syncobj *object, uint64_t point) {
    contents *state = object->state;
    state->has_fence = true;
    uint64_t old = state->point;
    while (!atomic_compare_exchange_weak(&state->point, &old, WJ_MAX(old, point))) {
    }
    state->arrivals++;
    wake_watches(object);
}

void wj_syncobj_signal(wj_syncobj *object, uint64_t point) {
    if (!point)
        object->state->point = 0;
    wj_syncobj_add_point(object, point);
}

static bool is_over(watch *watches, uint32_t count, bool all, uint32_t *first) {
    uint32_t reached = 0;
    for (uint32_t i = 0; i < count; i++)
        if (look(&watches[i]) && reached++ == 0)
            *first = i;
    return all ? reached == count : reached > 0;
}

static bool any_is_shared(const watch *watches, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (watches[i].wanted.object->state != &watches[i].wanted.object->own)
            return true;
    return false;
}

int wj_syncobj_wait(const wj_sync_point *points, uint32_t count, bool all, uint64_t deadline,
                    uint32_t *first) {
    atomic_uint wakes = 0;
    watch *watches = wj_allocate(count, sizeof *watches);
    for (uint32_t i = 0; i < count; i++) {
        wj_syncobj *object = wj_syncobj_retain(points[i].object);
        watches[i] = (watch){points[i], object->state->arrivals, .wakes = &wakes};
        LIST_INSERT_HEAD(&object->watches, &watches[i], link);
    }
    bool over = false;
    for (uint64_t nap = SHORTEST_NAP;; nap = WJ_MIN(2 * nap, LONGEST_NAP)) {
        uint64_t now = wj_now();
        over = is_over(watches, count, all, first);
        if (over || now >= deadline)
            break;
        uint64_t limit = any_is_shared(watches, count) ? nap : WJ_FOREVER;
        unsigned seen = wakes;
        wj_unlock_memory();
        wj_futex_wait(&wakes, seen, WJ_MIN(limit, deadline - now));
        wj_lock_memory();
    }
    for (uint32_t i = 0; i < count; i++) {
        LIST_REMOVE(&watches[i], link);
        wj_syncobj_release(points[i].object);
    }
    free(watches);
    return over ? 0 : ETIME;
}

static int make_file(const char tag[TAG_BYTES], int *fd) {
    int made = memfd_create(tag, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (made < 0)
        return errno;
    if (ftruncate(made, sizeof(contents)) || pwrite(made, tag, TAG_BYTES, 0) != TAG_BYTES ||
        fcntl(made, F_ADD_SEALS, SEALS)) {
        close(made);
        return ENOMEM;
    }
    *fd = made;
    return 0;
}

static bool is_file(const char tag[TAG_BYTES], int fd) {
    char found[TAG_BYTES];
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    return seals >= 0 && (seals & SEALS) == SEALS && fstat(fd, &status) == 0 &&
           status.st_size == sizeof(contents) && pread(fd, found, TAG_BYTES, 0) == TAG_BYTES &&
           memcmp(found, tag, TAG_BYTES) == 0;
}

// It takes over the descriptor, even if it fails.
static int move_into(wj_syncobj *object, int fd) {
    contents *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED) {
        close(fd);
        return ENOMEM;
    }
    object->state = shared;
    object->fd = fd;
    wj_guard(&object->fd);
    return 0;
}

static int share(wj_syncobj *object) {
    int fd = -1;
    int error = make_file(object_tag, &fd);
    if (!error)
        error = move_into(object, fd);
    if (error)
        return error;
    object->state->point = object->own.point;
    object->state->arrivals = object->own.arrivals;
    object->state->has_fence = object->own.has_fence;
    wake_watches(object); // They have to start looking.
    return 0;
}

int wj_syncobj_export(wj_syncobj *object, int *fd) {
    int error = object->state == &object->own ? share(object) : 0;
    if (error)
        return error;
    wj_guard_pin();
    // The call is direct, since to the shim a guarded number is unused.
    *fd = (int)syscall(SYS_fcntl, object->fd, F_DUPFD_CLOEXEC, 0);
    error = *fd < 0 ? errno : 0;
    wj_guard_unpin();
    return error;
}

int wj_syncobj_import(int fd, wj_syncobj **object) {
    if (!is_file(object_tag, fd))
        return EINVAL;
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return errno;
    *object = wj_syncobj_create();
    int error = move_into(*object, copy);
    if (error)
        wj_syncobj_release(*object);
    return error;
}

// poll finds a memfd readable, as it does a fence that has signalled.
int wj_sync_file_create(int *fd) {
    return make_file(fence_tag, fd);
}

bool wj_is_sync_file(int fd) {
    return is_file(fence_tag, fd);
}
