#include "check/race/unwritten.h"

#include "check/race/read_log.h"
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
} reader;

static _Atomic(reader *) readers;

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
    wj_empty_log(dropped, &own->spares, NULL, NULL);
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
        *log = (wj_read_log){
            .first = kernel->first, .floor = kernel->floor, .ceiling = kernel->ceiling};
    }
    log->next = own->logs;
    return own->logs = log;
}

// Takes the thread's lock, and gives the place for the read: in the log, or else `spare`. Gives
// NULL and keeps no lock if the memory may be written.
static inline wj_logged_read *begin_read(const wj_race_group *group, uint32_t site, bool is_direct,
                                         uint64_t lowest, uint64_t end, wj_logged_read *spare) {
    reader *own = group->reader;
    wj_lock(&own->is_locked);
    site_record *known = record_of(own, group->kernel->first, site);
    if (known->is_refused || !is_unwritten(known, group->kernel, lowest, end)) {
        wj_unlock(&own->is_locked);
        return NULL;
    }
    wj_logged_read *read =
        wj_log_read(log_for(own, group->kernel), &own->spares, is_direct) ?: spare;
    read->site = site;
    read->group = group->number;
    read->clock = group->clock;
    read->barrier_clock = group->barrier_clock;
    read->is_direct = is_direct;
    read->lowest = lowest;
    read->end = end;
    return read;
}

static bool end_read(wj_race_group *group, const wj_logged_read *read,
                     const wj_logged_read *spare) {
    bool is_done = read != spare || wj_stamp_read(group->reader->logs, read, group);
    wj_unlock(&group->reader->is_locked);
    return is_done;
}

bool wj_read_unwritten_directly(wj_race_group *group, uint64_t pc, const wj_direct_read *direct,
                                wj_makers makers) {
    uint64_t lowest = direct->host + (uint64_t)direct->base, end = lowest + makers.bytes;
    for (unsigned bit = 0; bit < WJ_FORM_BITS; bit++) {
        lowest += (uint64_t)WJ_MIN(direct->steps[bit], 0);
        end += (uint64_t)WJ_MAX(direct->steps[bit], 0);
    }
    wj_logged_read spare, *read = begin_read(group, (uint32_t)pc, true, lowest, end, &spare);
    if (!read)
        return false;
    read->makers = makers;
    read->direct = *direct;
    return end_read(group, read, &spare);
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
    wj_logged_read spare, *read = end - lowest > UINT32_MAX
                                      ? NULL
                                      : begin_read(wave->group, (uint32_t)access->pc, false, lowest,
                                                   end + targets->bytes, &spare);
    if (!read)
        return false;
    read->makers = (wj_makers){(uint8_t)wave->index, (uint8_t)(wave->index + 1),
                               .bytes = (uint8_t)targets->bytes};
    read->lanes = targets->global;
    read->joined = targets->joined;
    read->repeated = targets->repeated;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        read->offsets[lane] = (uint32_t)(targets->host[lane] - lowest);
    return end_read(wave->group, read, &spare);
}

bool wj_read_unwritten(const wj_race_wave *wave, const wj_race_access *access) {
    return wave->group->reader && read_targets(wave, access);
}

typedef struct {
    reader *whose;
    wj_race_group *writer; // Or NULL.
    uintptr_t host;
} arrival;

static void stamp(const wj_read_log *log, const wj_logged_read *read, void *context) {
    const arrival *at = context;
    wj_stamp_read(log, read, at->writer);
    if (at->host / PAGE >= read->lowest / PAGE && at->host / PAGE <= (read->end - 1) / PAGE)
        record_of(at->whose, log->first, read->site)->is_refused = true;
}

static void stamp_logs(const wj_ordered_kernel *kernel, wj_race_group *writer, uintptr_t host) {
    for (reader *each = readers; each; each = each->next) {
        wj_lock(&each->is_locked);
        for (wj_read_log *log = each->logs; log; log = log->next)
            if (writer ? !wj_is_surely_before(kernel, log->first) : log->first == kernel->first)
                wj_empty_log(log, &each->spares, stamp, &(arrival){each, writer, host});
        for (site_record *site = each->sites; site < each->sites + SITES; site++)
            if (host / PAGE - site->first < site->end - site->first)
                *site = (site_record){site->kernel, site->site, .is_refused = true};
        wj_unlock(&each->is_locked);
    }
}

void wj_announce_writes(wj_race_group *group, const wj_lines *lines) {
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
            stamp_logs(kernel, group, host);
        atomic_store_explicit(&users->admitted_writers, end, memory_order_release);
    }
}

void wj_stamp_reads_of(const wj_ordered_kernel *kernel, uintptr_t host) {
    if (users_of(host)->readers > kernel->first)
        stamp_logs(kernel, NULL, host);
}

void wj_forget_reads(void) {
    for (reader *each = readers; each; each = each->next) {
        wj_lock(&each->is_locked);
        while (each->logs)
            drop_log(each, &each->logs);
        memset(each->sites, 0, sizeof each->sites);
        wj_unlock(&each->is_locked);
    }
}
