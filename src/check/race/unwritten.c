#include "check/race/unwritten.h"

#include "check/race/glance.h"
#include "check/race/read_log.h"
#include "check/race/readers.h"
#include "util/clones.h"
#include "util/util.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// A few lanes that lie far apart are not worth marking all the pages between them.
enum { SITES = 128, MOST_NEW_PAGES = 1024, PAGE = WJ_USED_PAGE_BYTES };

// What an instruction has done in one launch.
typedef struct {
    uint32_t kernel, site;
    uint64_t first, end; // Pages that it has marked.
    bool is_refused;     // It reads what is written, as when a kernel works in place.
} site_record;

typedef struct wj_reader {
    _Alignas(WJ_LINE_BYTES) uint32_t is_locked;
    struct wj_reader *next;
    wj_read_log *logs; // The one that it used last comes first.
    wj_read_block *spares;
    site_record sites[SITES];
    // Only a workgroup's own thread may touch its last readers, so stamping leaves them here.
    wj_last_reader last_readers[WJ_RECENT_LINES];
} reader;

static _Atomic(reader *) readers;
static _Atomic uint32_t stampings;

reader *wj_add_reader(void) {
    reader *added = wj_allocate_aligned(_Alignof(reader), sizeof *added, "the race check");
    *added = (reader){.next = readers};
    while (!atomic_compare_exchange_weak(&readers, &added->next, added)) {
    }
    return added;
}

static wj_page_users *users_of(uintptr_t host) {
    return wj_users_in(wj_chunk_of(host), host);
}

static void raise_to(_Atomic uint32_t *most, uint32_t value) {
    for (uint32_t old = *most; old < value && !atomic_compare_exchange_weak(most, &old, value);) {
    }
}

static site_record *record_of(reader *own, uint32_t kernel, uint32_t site) {
    site_record *record = &own->sites[site / 8 % SITES];
    if (record->kernel != kernel || record->site != site)
        *record = (site_record){.kernel = kernel, .site = site};
    return record;
}

static bool mark(const wj_ordered_kernel *kernel, uint64_t first, uint64_t end) {
    if (end > first + MOST_NEW_PAGES)
        return false;
    for (uint64_t page = first; page < end; page++) {
        wj_page_users *users = users_of(page * PAGE);
        if (users->writers <= kernel->floor)
            raise_to(&users->readers, kernel->first + kernel->count);
        if (users->writers > kernel->floor)
            return false;
    }
    return true;
}

static bool is_unwritten(site_record *known, const wj_ordered_kernel *kernel, uint64_t lowest,
                         uint64_t end_of_bytes) {
    uint64_t first = lowest / PAGE, end = (end_of_bytes - 1) / PAGE + 1;
    if (WJ_LIKELY(first >= known->first && end <= known->end))
        return true;
    if (first > known->end || end < known->first)
        known->first = known->end = first;
    if (!mark(kernel, first, known->first) || !mark(kernel, known->end, end))
        return false;
    known->first = WJ_MIN(known->first, first);
    known->end = WJ_MAX(known->end, end);
    return true;
}

static void drop_log(reader *own, wj_read_log **place) {
    wj_read_log *dropped = *place;
    *place = dropped->next;
    wj_empty_log(dropped, &own->spares);
    free(dropped);
}

static wj_read_log *log_for(reader *own, const wj_ordered_kernel *kernel) {
    wj_read_log **place = &own->logs, *log;
    if (WJ_LIKELY(*place && (*place)->first == kernel->first))
        return *place;
    for (uint32_t oldest = wj_oldest_unsettled(); *place && (*place)->first != kernel->first;) {
        if ((*place)->first < oldest)
            drop_log(own, place);
        else
            place = &(*place)->next;
    }
    if ((log = *place)) {
        *place = log->next;
    } else {
        log = wj_allocate(1, sizeof *log);
        log->first = kernel->first;
    }
    log->next = own->logs;
    return own->logs = log;
}

// Takes the thread's lock, and gives the read's place in the log. Gives NULL and keeps no lock if
// it has to be stamped.
static inline wj_logged_read *begin_read(const wj_race_group *group, uint32_t site, bool is_direct,
                                         uint64_t lowest, uint64_t end) {
    reader *own = group->reader;
    if (group->kernel->doubt_count)
        return NULL;
    wj_lock(&own->is_locked);
    site_record *known = record_of(own, group->kernel->first, site);
    wj_logged_read *read = known->is_refused || !is_unwritten(known, group->kernel, lowest, end)
                               ? NULL
                               : wj_log_read(log_for(own, group->kernel), &own->spares, is_direct);
    if (!read) {
        wj_unlock(&own->is_locked);
        return NULL;
    }
    read->site = site;
    read->group = group->number;
    read->clock = group->clock;
    read->barrier_clock = group->barrier_clock;
    read->is_direct = is_direct;
    read->lowest = lowest;
    read->end = end;
    return read;
}

bool wj_read_unwritten_directly(wj_race_group *group, uint64_t pc, const wj_direct_read *direct,
                                wj_makers makers) {
    uint64_t lowest = direct->host + (uint64_t)direct->base, end = lowest + makers.bytes;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        lowest += (uint64_t)WJ_MIN(direct->steps[bit], 0);
        end += (uint64_t)WJ_MAX(direct->steps[bit], 0);
    }
    wj_logged_read *read = begin_read(group, (uint32_t)pc, true, lowest, end);
    if (!read)
        return false;
    read->makers = makers;
    read->direct = *direct;
    wj_unlock(&group->reader->is_locked);
    return true;
}

WJ_FOR_EACH_HOST static bool read_targets(const wj_race_wave *wave, const wj_race_access *access) {
    const wj_targets *targets = access->targets;
    uint64_t starts = targets->global & ~(targets->joined & targets->global << 1);
    uint64_t lowest = UINT64_MAX, end = 0;
    for (uint64_t lane = 0; lane < WJ_MAX_LANES; lane++) {
        uint64_t is_start = -(starts >> lane & 1);
        lowest = WJ_MIN(lowest, targets->host[lane] | ~is_start);
        end = WJ_MAX(end, targets->host[lane] & -(targets->global >> lane & 1));
    }
    wj_logged_read *read =
        end - lowest > UINT32_MAX
            ? NULL
            : begin_read(wave->group, (uint32_t)access->pc, false, lowest, end + targets->bytes);
    if (!read)
        return false;
    read->makers = (wj_makers){(uint8_t)wave->index, (uint8_t)(wave->index + 1),
                               .bytes = (uint8_t)targets->bytes};
    read->lanes = targets->global;
    read->joined = targets->joined;
    read->repeated = targets->repeated;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        read->offsets[lane] = (uint32_t)(targets->host[lane] - lowest);
    wj_unlock(&wave->group->reader->is_locked);
    return true;
}

bool wj_read_unwritten(const wj_race_wave *wave, const wj_race_access *access) {
    return wave->group->reader && read_targets(wave, access);
}

// Stamps the oldest read in the logs of the kernels that one may race with, or else in its own.
// Says whether there was any.
static bool stamp_oldest(reader *all, const wj_ordered_kernel *kernel, bool of_rivals,
                         uint64_t page) {
    reader *whose = NULL;
    wj_read_log *oldest = NULL;
    for (reader *each = all; each; each = each->next) {
        for (wj_read_log *log = each->logs; log; log = log->next) {
            if (log->oldest &&
                (!oldest || wj_oldest_read(log)->time < wj_oldest_read(oldest)->time) &&
                (of_rivals ? !wj_is_surely_before(kernel, log->first)
                           : log->first == kernel->first)) {
                oldest = log;
                whose = each;
            }
        }
    }
    if (!oldest)
        return false;
    const wj_logged_read *read = wj_oldest_read(oldest);
    if (page >= read->lowest / PAGE && page <= (read->end - 1) / PAGE)
        record_of(whose, oldest->first, read->site)->is_refused = true;
    wj_stamp_oldest_read(oldest, &whose->spares,
                         &(wj_race_group){.last_readers = whose->last_readers});
    return true;
}

static void stamp_logs(const wj_ordered_kernel *kernel, bool of_rivals, uint64_t page) {
    reader *all = readers;
    for (reader *each = all; each; each = each->next)
        wj_lock(&each->is_locked);
    bool has_stamped = false;
    while (stamp_oldest(all, kernel, of_rivals, page))
        has_stamped = true;
    stampings += has_stamped;
    for (reader *each = all; each; each = each->next) {
        for (site_record *site = each->sites; site < each->sites + SITES; site++)
            if (page - site->first < site->end - site->first)
                *site = (site_record){site->kernel, site->site, .is_refused = true};
        wj_unlock(&each->is_locked);
    }
}

uint32_t wj_count_stampings(void) {
    return stampings;
}

// It may have run on any thread.
static void take_last_readers(wj_race_group *group) {
    wj_stamp own = wj_stamp_of_group(group->number);
    wj_stamp phase = own | (wj_stamp)group->barrier_clock << WJ_STAMP_CLOCK_SHIFT;
    group->stampings = stampings;
    for (reader *each = readers; each; each = each->next) {
        wj_lock(&each->is_locked);
        for (wj_last_reader *last = each->last_readers; last < each->last_readers + WJ_RECENT_LINES;
             last++) {
            if (last->stamp >= phase && last->stamp < own + wj_stamp_of_group(1)) {
                wj_note_reader(group, *last);
                last->stamp = 0;
            }
        }
        wj_unlock(&each->is_locked);
    }
}

void wj_announce_stamps(wj_race_group *group, const wj_lines *lines) {
    const wj_ordered_kernel *kernel = group->kernel;
    uint32_t end = kernel->first + kernel->count;
    for (unsigned i = 0; i < lines->count; i++) {
        uintptr_t host = lines->at[i].start;
        if (i && host / PAGE == lines->at[i - 1].start / PAGE)
            continue;
        wj_page_users *users = users_of(host);
        if (WJ_LIKELY(users->admitted_writers == end))
            continue;
        raise_to(&users->writers, end);
        if (users->readers > kernel->floor)
            stamp_logs(kernel, true, host / PAGE);
        atomic_store_explicit(&users->admitted_writers, end, memory_order_release);
    }
    if (WJ_UNLIKELY(group->stampings != stampings) && group->last_readers)
        take_last_readers(group);
}

void wj_stamp_reads_of(const wj_ordered_kernel *kernel, uintptr_t host) {
    if (users_of(host)->readers > kernel->first)
        stamp_logs(kernel, false, host / PAGE);
}

void wj_forget_reads(void) {
    for (reader *each = readers; each; each = each->next) {
        wj_lock(&each->is_locked);
        while (each->logs)
            drop_log(each, &each->logs);
        memset(each->sites, 0, sizeof each->sites);
        memset(each->last_readers, 0, sizeof each->last_readers);
        wj_unlock(&each->is_locked);
    }
}
