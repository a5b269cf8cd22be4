// A dmabuf descriptor is an empty file of the block's size, since libdrm finds the size by seeking.
// Each that is handed out carries a shared flock, which the kernel drops with its last duplicate.
// So the daemon can tell whether one is still open, however it was passed around.
#include "daemon/shares.h"

#include "util/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOBODY = WJ_MAX_CLIENTS };

typedef struct {
    int fd; // -1 for no file.
    struct stat status;
} file;

typedef struct entry {
    wj_share share;
    file dmabuf;
    bool holders[WJ_MAX_CLIENTS];
    uint32_t holder_count;
    bool orphaned; // Its VRAM is on the daemon's account.
    bool expired;  // Only waiting for its owner to collect it.
    TAILQ_ENTRY(entry) link;
} entry;

typedef struct arena {
    file file;
    uint32_t owner;
    TAILQ_HEAD(, entry) entries; // By offset.
    LIST_ENTRY(arena) link;
} arena;

struct wj_shares {
    wj_ledger *ledger;
    uint64_t last_id;
    LIST_HEAD(, arena) arenas;
};

typedef struct {
    wj_shares *shares;
    uint32_t account;
    const wj_share *given;
    file received;
    arena *arena; // These two are what the request is about.
    entry *entry;
    int to_send;
} request;

wj_shares *wj_shares_create(wj_ledger *ledger) {
    wj_shares *shares = wj_allocate(1, sizeof *shares);
    shares->ledger = ledger;
    if (getrandom(&shares->last_id, sizeof shares->last_id, GRND_NONBLOCK) < 0)
        shares->last_id = wj_now();
    shares->last_id >>= 1;
    return shares;
}

static file examine(int fd) {
    file result = {.fd = fd};
    if (fd >= 0 && fstat(fd, &result.status) < 0)
        result.fd = -1;
    return result;
}

static bool is_same_file(const file *a, const file *b) {
    return a->fd >= 0 && b->fd >= 0 && a->status.st_dev == b->status.st_dev &&
           a->status.st_ino == b->status.st_ino;
}

static void discard(const arena *home, uint64_t start, uint64_t end) {
    if (start < end)
        fallocate(home->file.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                  (off_t)(end - start));
}

static void set_orphaned(wj_shares *shares, entry *subject, bool orphaned) {
    if (subject->orphaned == orphaned)
        return;
    subject->orphaned = orphaned;
    uint64_t bytes = subject->share.vram_bytes;
    shares->ledger->orphaned[subject->share.gpu] += orphaned ? bytes : -bytes;
}

static void set_holder(entry *subject, uint32_t account, bool holds) {
    subject->holder_count += (uint32_t)holds - subject->holders[account];
    subject->holders[account] = holds;
}

static bool is_held(entry *subject) {
    if (subject->dmabuf.fd >= 0 && flock(subject->dmabuf.fd, LOCK_EX | LOCK_NB) == 0) {
        close(subject->dmabuf.fd);
        subject->dmabuf.fd = -1;
    }
    return subject->holder_count || subject->dmabuf.fd >= 0;
}

static void forget(arena *home, entry *subject) {
    TAILQ_REMOVE(&home->entries, subject, link);
    free(subject);
}

static void sweep_arena(wj_shares *shares, arena *home) {
    for (entry *subject = TAILQ_FIRST(&home->entries), *next = NULL; subject; subject = next) {
        next = TAILQ_NEXT(subject, link);
        if (!subject->expired && !is_held(subject)) {
            subject->expired = true;
            discard(home, subject->share.offset, subject->share.offset + subject->share.size);
            set_orphaned(shares, subject, false);
        }
        if (subject->expired && home->owner == NOBODY)
            forget(home, subject);
    }
}

void wj_shares_sweep(wj_shares *shares) {
    for (arena *home = LIST_FIRST(&shares->arenas), *next = NULL; home; home = next) {
        next = LIST_NEXT(home, link);
        sweep_arena(shares, home);
        if (TAILQ_EMPTY(&home->entries)) {
            LIST_REMOVE(home, link);
            close(home->file.fd);
            free(home);
        }
    }
}

// Those who hold a share keep its whole arena open, so the rest of it must be freed by hand.
static void abandon(wj_shares *shares, arena *home) {
    uint64_t start = 0;
    entry *subject = NULL;
    home->owner = NOBODY;
    TAILQ_FOREACH(subject, &home->entries, link) {
        set_orphaned(shares, subject, !subject->expired);
        discard(home, start, subject->share.offset);
        start = subject->share.offset + subject->share.size;
    }
    discard(home, start, (uint64_t)home->file.status.st_size);
}

void wj_shares_drop_client(wj_shares *shares, uint32_t account) {
    arena *home = NULL;
    LIST_FOREACH(home, &shares->arenas, link) {
        entry *subject = NULL;
        TAILQ_FOREACH(subject, &home->entries, link) {
            set_holder(subject, account, false);
        }
        if (home->owner == account)
            abandon(shares, home);
    }
    wj_shares_sweep(shares);
}

static arena *find_or_add_arena(const request *self) {
    arena *home = NULL;
    LIST_FOREACH(home, &self->shares->arenas, link) {
        if (is_same_file(&home->file, &self->received))
            return home;
    }
    int fd = fcntl(self->received.fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    home = wj_allocate(1, sizeof *home);
    *home = (arena){.file = {fd, self->received.status}, .owner = self->account};
    TAILQ_INIT(&home->entries);
    LIST_INSERT_HEAD(&self->shares->arenas, home, link);
    return home;
}

static int offer(request *self) {
    const wj_share *given = self->given;
    uint64_t room = (uint64_t)self->received.status.st_size;
    if (self->received.fd < 0 || given->gpu >= WJ_MAX_GPUS || given->size > room ||
        given->offset > room - given->size || given->vram_bytes > given->size)
        return EINVAL;
    arena *home = find_or_add_arena(self);
    if (!home)
        return errno;
    if (home->owner != self->account)
        return EPERM;
    entry *added = self->entry = wj_allocate(1, sizeof *added);
    *added = (entry){.share = *given, .dmabuf.fd = -1};
    added->share.id = ++self->shares->last_id;
    added->share.metadata = (wj_share_metadata){0};
    set_holder(added, self->account, true);
    entry *later = TAILQ_FIRST(&home->entries);
    while (later && later->share.offset < given->offset)
        later = TAILQ_NEXT(later, link);
    if (later)
        TAILQ_INSERT_BEFORE(later, added, link);
    else
        TAILQ_INSERT_TAIL(&home->entries, added, link);
    return 0;
}

static int hold(request *self) {
    self->to_send = fcntl(self->arena->file.fd, F_DUPFD_CLOEXEC, 0);
    if (self->to_send < 0)
        return errno;
    set_holder(self->entry, self->account, true);
    return 0;
}

static int let_go(request *self) {
    set_holder(self->entry, self->account, false);
    if (self->arena->owner != self->account)
        return 0;
    if (is_held(self->entry)) {
        set_orphaned(self->shares, self->entry, true);
    } else { // The owner frees the pages as it collects them, which keeps the daemon responsive.
        set_orphaned(self->shares, self->entry, false);
        self->entry->expired = true;
    }
    return 0;
}

static int export(request *self) {
    file *dmabuf = &self->entry->dmabuf;
    if (dmabuf->fd < 0)
        *dmabuf = examine(memfd_create("wavejit-dmabuf", MFD_CLOEXEC));
    if (dmabuf->fd < 0 || ftruncate(dmabuf->fd, (off_t)self->entry->share.size) < 0)
        return errno;
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", dmabuf->fd);
    // Not readable, so that mmap fails rather than showing the empty file.
    self->to_send = open(path, O_WRONLY | O_CLOEXEC);
    return self->to_send >= 0 && flock(self->to_send, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
}

static int annotate(request *self) {
    if (self->given->metadata.size > sizeof self->given->metadata.words)
        return EINVAL;
    self->entry->share.metadata = self->given->metadata;
    return 0;
}

static bool has_id(const request *self) {
    return !self->entry->expired && self->entry->share.id == self->given->id;
}

static bool has_dmabuf(const request *self) {
    return is_same_file(&self->entry->dmabuf, &self->received);
}

static bool awaits_owner(const request *self) {
    return self->entry->expired && self->arena->owner == self->account;
}

static const struct {
    bool (*is_subject)(const request *self);
    int (*act)(request *self);
} operations[WJ_SHARE_OPERATION_COUNT] = {
    [WJ_SHARE_OFFER] = {NULL, offer},     [WJ_SHARE_HOLD] = {has_id, hold},
    [WJ_SHARE_LET_GO] = {has_id, let_go}, [WJ_SHARE_COLLECT] = {awaits_owner, NULL},
    [WJ_SHARE_EXPORT] = {has_id, export}, [WJ_SHARE_IDENTIFY] = {has_dmabuf, NULL},
    [WJ_SHARE_DESCRIBE] = {has_id, NULL}, [WJ_SHARE_ANNOTATE] = {has_id, annotate},
};

static bool find(request *self, bool (*is_subject)(const request *self)) {
    LIST_FOREACH(self->arena, &self->shares->arenas, link) {
        TAILQ_FOREACH(self->entry, &self->arena->entries, link) {
            if (is_subject(self))
                return true;
        }
    }
    return false;
}

static int perform(request *self, uint32_t operation) {
    if (operation >= WJ_SHARE_OPERATION_COUNT)
        return EINVAL;
    if (operations[operation].is_subject && !find(self, operations[operation].is_subject))
        return ENOENT;
    return operations[operation].act ? operations[operation].act(self) : 0;
}

int wj_shares_answer(wj_shares *shares, uint32_t account, wj_share_message *message, int received) {
    request self = {shares, account, &message->share, examine(received), .to_send = -1};
    wj_shares_sweep(shares);
    message->error = perform(&self, message->operation);
    if (!message->error && self.entry) {
        message->share = self.entry->share;
        if (message->operation == WJ_SHARE_COLLECT)
            forget(self.arena, self.entry);
    }
    wj_shares_sweep(shares);
    if (message->error && self.to_send >= 0)
        close(self.to_send);
    return message->error ? -1 : self.to_send;
}
