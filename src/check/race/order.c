#include "check/race/order.h"

#include "check/streams/streams.h"
#include "util/util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

// Older kernels are taken to be before everything.
enum { MOST_KERNELS = 1024 };

// The last two releases of a wave or a workgroup, each a time above a clock. The older is taken to
// be known to all who have acquired at all.
typedef struct wj_releases {
    _Atomic uint64_t older, newer;
} releases;

static TAILQ_HEAD(, wj_ordered_kernel) kernels = TAILQ_HEAD_INITIALIZER(kernels);
static unsigned kernel_count;
static uint32_t next_group = 1;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

uint64_t wj_order_acquire(wj_ordered_kernel *own) {
    uint64_t time = wj_time_now();
    if (own->work.acquired < time)
        own->work.acquired = time;
    return time;
}

// The flag that a wave has taken may be the host's, or a later kernel's.
static bool precedes(const wj_ordered_kernel *earlier, const wj_ordered_kernel *later,
                     uint64_t horizon) {
    return wj_past_has(&later->work.past, earlier->work.start) ||
           (earlier->ended && earlier->ended <= horizon &&
            (earlier->is_released || wj_host_knows(earlier->work.start)));
}

// `common` is what all running kernels come after.
static void forget_settled(bool all, wj_past common) {
    wj_ordered_kernel *kernel, *next;
    TAILQ_FOREACH(kernel, &kernels, link) {
        for (unsigned i = 0; !kernel->ended && i < WJ_STREAMS; i++)
            common.through[i] = WJ_MIN(common.through[i], kernel->work.past.through[i]);
    }
    for (kernel = TAILQ_FIRST(&kernels); kernel; kernel = next) {
        next = TAILQ_NEXT(kernel, link);
        if (kernel->ended && (all || kernel_count > MOST_KERNELS ||
                              (wj_past_has(&common, kernel->work.start) &&
                               wj_all_submissions_know(kernel->work.start)))) {
            TAILQ_REMOVE(&kernels, kernel, link);
            kernel_count--;
            free(kernel->releases);
            free(kernel);
        }
    }
}

static void add_doubt(wj_ordered_kernel *own, const wj_ordered_kernel *earlier) {
    // What has outlived a renumbering has numbers above its own, which are never taken on trust.
    if (earlier->first >= own->first)
        return;
    if (!own->doubt_count || (own->ceiling != earlier->first && own->doubt_count < WJ_MOST_DOUBTS))
        own->doubts[own->doubt_count++].first = earlier->first;
    own->floor = own->doubts->first;
    own->ceiling = own->doubts[own->doubt_count - 1].end = earlier->first + earlier->count;
}

bool wj_is_surely_before(const wj_ordered_kernel *own, uint32_t group) {
    bool is = group < own->first;
    for (uint32_t i = 0; i < own->doubt_count; i++)
        is &= group < own->doubts[i].first || group >= own->doubts[i].end;
    return is;
}

uint32_t wj_oldest_unsettled(void) {
    pthread_rwlock_rdlock(&lock);
    uint32_t first = next_group;
    const wj_ordered_kernel *kernel;
    TAILQ_FOREACH(kernel, &kernels, link) {
        first = WJ_MIN(first, kernel->first);
    }
    pthread_rwlock_unlock(&lock);
    return first;
}

wj_ordered_kernel *wj_order_start(const wj_kernel_code *code, uint64_t entry, uint32_t waves,
                                  const wj_work *work, bool *renumbered) {
    const uint32_t *size = code->workgroups, most = (1U << WJ_GROUP_BITS) - 1;
    wj_ordered_kernel *added = wj_allocate(1, sizeof *added), *other;
    *added = (wj_ordered_kernel){*code, entry, *work, .waves = waves};
    added->count = (uint32_t)WJ_MIN((unsigned __int128)size[0] * size[1] * size[2], most);
    pthread_rwlock_wrlock(&lock);
    *renumbered = next_group + added->count - 1 > most;
    forget_settled(*renumbered, work->past);
    added->first = added->floor = added->ceiling = *renumbered ? 1 : next_group;
    next_group = added->first + added->count;
    TAILQ_FOREACH(other, &kernels, link) {
        if (!precedes(other, added, work->past.acquired))
            add_doubt(added, other);
    }
    TAILQ_INSERT_TAIL(&kernels, added, link);
    kernel_count++;
    pthread_rwlock_unlock(&lock);
    return added;
}

void wj_order_end(wj_ordered_kernel *kernel) {
    pthread_rwlock_wrlock(&lock);
    kernel->ended = wj_time_advance();
    pthread_rwlock_unlock(&lock);
}

static void release_past_of(const wj_ordered_kernel *later) {
    wj_ordered_kernel *kernel;
    TAILQ_FOREACH(kernel, &kernels, link) {
        kernel->is_released |= wj_past_has(&later->work.past, kernel->work.start);
    }
}

static bool has_group(const wj_ordered_kernel *kernel, uint32_t group) {
    return group - kernel->first < kernel->count;
}

// Needs the lock.
static wj_ordered_kernel *kernel_of(uint32_t group) {
    wj_ordered_kernel *kernel;
    TAILQ_FOREACH(kernel, &kernels, link) {
        if (has_group(kernel, group))
            break;
    }
    return kernel;
}

// Those of each wave are followed by those of the workgroup.
static releases *releases_of(const wj_ordered_kernel *kernel, uint32_t group) {
    return kernel->releases + (size_t)(group - kernel->first) * (kernel->waves + 1);
}

static uint32_t clock_of(uint64_t release) {
    return wj_field(release, 0, WJ_CLOCK_BITS);
}

static void advance(releases *last, uint32_t clock) {
    for (uint64_t newer = last->newer; !newer || clock_of(newer) < clock;) {
        last->older = newer;
        if (atomic_compare_exchange_strong(&last->newer, &newer,
                                           wj_time_of_release() << WJ_CLOCK_BITS | clock))
            break;
    }
}

static void note_release(const wj_ordered_kernel *kernel, wj_moment moment) {
    releases *group = releases_of(kernel, moment.group);
    if (moment.clock >= WJ_TICKS_IN_A_PHASE)
        advance(group + kernel->waves, moment.clock / WJ_TICKS_IN_A_PHASE * WJ_TICKS_IN_A_PHASE);
    advance(group + moment.wave, moment.clock);
}

void wj_order_release(wj_ordered_kernel *own, wj_moment moment) {
    if (has_group(own, moment.group) && own->releases) {
        note_release(own, moment);
        return;
    }
    pthread_rwlock_wrlock(&lock);
    wj_ordered_kernel *kernel = kernel_of(moment.group);
    if (kernel && !kernel->releases) {
        release_past_of(kernel);
        kernel->releases =
            wj_allocate((size_t)kernel->count * (kernel->waves + 1), sizeof(releases));
    }
    if (kernel)
        note_release(kernel, moment);
    pthread_rwlock_unlock(&lock);
}

static bool covers(const releases *last, uint32_t clock, uint64_t horizon) {
    uint64_t newer = last->newer, older = last->older;
    return (newer && clock <= clock_of(newer) && newer >> WJ_CLOCK_BITS <= horizon) ||
           (older && clock <= clock_of(older));
}

static bool is_released(const wj_ordered_kernel *kernel, wj_moment access, bool is_store,
                        uint64_t horizon) {
    if (!kernel->releases || horizon <= kernel->work.start.time)
        return false;
    const releases *group = releases_of(kernel, access.group);
    return covers(group + access.wave, access.clock + is_store, horizon) ||
           covers(group + kernel->waves, access.clock + 1, horizon);
}

bool wj_order_holds(const wj_ordered_kernel *own, uint64_t horizon, wj_moment access, bool is_store,
                    wj_ordered_kernel *other) {
    if (wj_is_surely_before(own, access.group) ||
        (has_group(own, access.group) && is_released(own, access, is_store, horizon)))
        return true;
    pthread_rwlock_rdlock(&lock);
    const wj_ordered_kernel *kernel = kernel_of(access.group);
    bool holds = !kernel || (kernel != own && (precedes(kernel, own, horizon) ||
                                               is_released(kernel, access, is_store, horizon)));
    if (!holds)
        *other = *kernel;
    pthread_rwlock_unlock(&lock);
    return holds;
}
