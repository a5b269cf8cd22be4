#include "check/race/glance.h"

#include "check/race/readers.h"
#include "check/race/written.h"

#include <stdatomic.h>

#define INLINE __attribute__((always_inline)) static inline

// ThreadSanitizer has not started yet when the loader chooses among clones.
#if defined(__x86_64__) && !defined(WJ_SANITIZE_THREADS)
#define FOR_EACH_HOST __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define FOR_EACH_HOST
#endif

// The vectoriser is to see a loop.
#define FOR_DWORDS(i) _Pragma("GCC unroll 1") for (uint64_t i = 0; (i) < WJ_LINE_DWORDS; (i)++)

// The next waves and workgroups mostly want the lines ahead.
enum { SCATTERED_RUNS = 8, LINES_AHEAD = 32, CELLS_AHEAD = 4 };

// `bytes` has a bit for each of a line.
INLINE wj_stamp bytes_in_dword(uint64_t bytes, uint64_t dword) {
    return bytes >> 4 * dword & WJ_STAMP_BYTES;
}

// The dword, if the bytes are in only one.
INLINE bool is_in_one_dword(uint64_t bytes, unsigned *dword) {
    *dword = (unsigned)__builtin_ctzll(bytes) / 4;
    return bytes >> 4 * *dword <= WJ_STAMP_BYTES;
}

// Atomic updates do not race with one another.
INLINE wj_stamp clash(wj_yardstick by, wj_role_in_race role, wj_stamp stamp, wj_stamp bytes) {
    wj_stamp odd = role == WJ_WRITER ? (stamp ^ by.mine) & by.wary : 0;
    bool doubtful = (wj_is_open(by, stamp) & !(stamp & by.mine & WJ_STAMP_UPDATE)) |
                    ((odd != 0) & (stamp - by.live < by.live_range));
    return doubtful ? stamp & bytes : 0;
}

INLINE bool meets(wj_yardstick by, wj_line line, wj_role_in_race role, uint64_t bytes) {
    wj_stamp summary = __atomic_load_n(&line.summary->stamps[role], __ATOMIC_ACQUIRE), found = 0;
    if (!wj_is_mixed(summary))
        return clash(by, role, summary, WJ_STAMP_BYTES);
    const wj_stamp *stamps = line.cells[role]->stamps;
    unsigned dword;
    if (is_in_one_dword(bytes, &dword))
        return clash(by, role, stamps[dword], bytes_in_dword(bytes, dword));
    FOR_DWORDS (i)
        found |= clash(by, role, stamps[i], bytes_in_dword(bytes, i));
    return found;
}

INLINE void stamp_whole(wj_yardstick by, wj_line line, wj_role_in_race role, uint32_t site) {
    line.summary->sites[role] = site;
    line.summary->stamps[role] = by.mine | WJ_STAMP_BYTES;
}

// Of two readers that nothing orders, the first stays, because it is the less likely to write next.
// What that means for one dword is a set of these.
enum { CHANGES = 1, STAYS = 2, STAYS_FROM_ELSEWHERE = 4 };

INLINE wj_stamp fate_of(wj_yardstick by, wj_role_in_race role, wj_stamp old, wj_stamp bytes) {
    wj_stamp stays = STAYS | (old < by.kernel ? STAYS_FROM_ELSEWHERE : 0);
    wj_stamp changes = old != wj_with_bytes(by.mine, old, bytes) ? CHANGES : 0;
    wj_stamp kept = -(wj_stamp)((role == WJ_READER) & wj_is_open(by, old));
    return ((kept & stays) | (~kept & changes)) & -(wj_stamp)(bytes != 0);
}

INLINE void stamp_dword(wj_yardstick by, wj_line_cells *cells, wj_role_in_race role, uint64_t i,
                        wj_stamp bytes, uint32_t site) {
    wj_stamp old = cells->stamps[i];
    if (fate_of(by, role, old, bytes) & CHANGES) {
        cells->sites[i] = site;
        cells->stamps[i] = wj_with_bytes(by.mine, old, bytes);
    }
}

// One thread at a time uses a workgroup's LDS, and check/race/written.h explains the last.
typedef enum { IN_LDS, IN_WRITTEN, IN_UNWRITTEN } ground;

typedef struct {
    wj_yardstick by;
    wj_race_group *group;
    uint32_t site;
    wj_line_summary *held; // A lock, which is kept for the next line.
    bool has_stamped;
} glance;

INLINE void let_go(glance *g) {
    if (g->held)
        wj_unlock_line(g->held, false);
    g->held = NULL;
}

INLINE void hold(glance *g, wj_line_summary *line) {
    if (wj_lock_of(line) == g->held)
        return;
    let_go(g);
    wj_lock_line(g->held = wj_lock_of(line), false);
}

INLINE wj_stamp fate_of_summary(wj_yardstick by, wj_stamp reader) {
    if (wj_is_open(by, reader))
        return reader < by.kernel ? STAYS | STAYS_FROM_ELSEWHERE : STAYS;
    return reader == (by.mine | WJ_STAMP_BYTES) ? 0 : CHANGES;
}

INLINE wj_stamp fates_of_cells(wj_yardstick by, const wj_line_cells *cells, wj_role_in_race role,
                               uint64_t bytes) {
    wj_stamp fates = 0;
    unsigned dword;
    if (is_in_one_dword(bytes, &dword))
        return fate_of(by, role, cells->stamps[dword], bytes_in_dword(bytes, dword));
    FOR_DWORDS (i)
        fates |= fate_of(by, role, cells->stamps[i], bytes_in_dword(bytes, i));
    return fates;
}

INLINE wj_stamp fates_of_read(wj_yardstick by, wj_line line, uint64_t bytes) {
    wj_stamp summary = __atomic_load_n(&line.summary->stamps[WJ_READER], __ATOMIC_ACQUIRE);
    return wj_is_mixed(summary) ? fates_of_cells(by, line.cells[WJ_READER], WJ_READER, bytes)
                                : fate_of_summary(by, summary);
}

INLINE void stamp_cells(glance *g, ground where, wj_line line, wj_role_in_race role,
                        uint64_t bytes) {
    if (!wj_is_mixed(line.summary->stamps[role])) {
        wj_lock_line(line.summary, where != IN_UNWRITTEN);
        wj_cells_of(line, role);
        wj_unlock_line(line.summary, where != IN_UNWRITTEN);
    }
    wj_line_cells *cells = line.cells[role];
    unsigned dword;
    if (is_in_one_dword(bytes, &dword)) {
        stamp_dword(g->by, cells, role, dword, bytes_in_dword(bytes, dword), g->site);
        return;
    }
    for (size_t at = 0; where != IN_LDS && at < sizeof *cells; at += WJ_LINE_BYTES)
        __builtin_prefetch((const char *)(cells + CELLS_AHEAD) + at, 1);
    wj_yardstick by = g->by;
    uint32_t site = g->site;
    FOR_DWORDS (i)
        stamp_dword(by, cells, role, i, bytes_in_dword(bytes, i), site);
}

// It stores only what changes, since all threads may be reading the line.
INLINE bool read_line(glance *g, ground where, wj_line line, uintptr_t start, uint64_t bytes) {
    wj_stamp fates = fates_of_read(g->by, line, bytes);
    if (where == IN_WRITTEN && fates & CHANGES) {
        hold(g, line.summary);
        fates = fates_of_read(g->by, line, bytes);
    }
    if (fates & STAYS_FROM_ELSEWHERE ||
        (where != IN_UNWRITTEN && meets(g->by, line, WJ_WRITER, bytes)))
        return false;
    if (fates & STAYS)
        wj_note_reader(g->group,
                       (wj_last_reader){start, bytes, g->by.mine | WJ_STAMP_BYTES, g->site});
    if (bytes == UINT64_MAX && fates == CHANGES)
        stamp_whole(g->by, line, WJ_READER, g->site);
    else if (fates & CHANGES)
        stamp_cells(g, where, line, WJ_READER, bytes);
    g->has_stamped |= fates & CHANGES;
    return true;
}

INLINE bool write_line(glance *g, ground where, wj_line line, uint64_t bytes) {
    if (where != IN_LDS)
        hold(g, line.summary);
    if (meets(g->by, line, WJ_WRITER, bytes) || meets(g->by, line, WJ_READER, bytes))
        return false;
    if (bytes == UINT64_MAX)
        stamp_whole(g->by, line, WJ_WRITER, g->site);
    else
        stamp_cells(g, where, line, WJ_WRITER, bytes);
    return true;
}

INLINE bool find_line(glance *g, ground where, uintptr_t start, wj_line *line) {
    *line = wj_line_at(g->group, where == IN_LDS, start);
    return where != IN_UNWRITTEN ||
           !wj_may_be_written(wj_chunk_of(start), start, g->group->kernel->floor);
}

INLINE bool visit_line(glance *g, ground where, bool reads, uintptr_t start, uint64_t bytes) {
    wj_line line;
    return find_line(g, where, start, &line) &&
           (reads ? read_line(g, where, line, start, bytes) : write_line(g, where, line, bytes));
}

// Whether it is from before all that may be unordered. Zero is, and WJ_MIXED is not.
INLINE bool is_dead(wj_yardstick by, wj_stamp summary) {
    return (summary < by.live) & !wj_is_mixed(summary);
}

// Takes whole lines for as long as their summaries say that nobody else is there, and gives where
// it stopped. They lie in one stretch.
INLINE uintptr_t visit_plain_lines(glance *g, ground where, bool reads, uintptr_t at,
                                   uintptr_t end) {
    wj_line first;
    if (!find_line(g, where, at, &first))
        return at;
    wj_stamp mine = g->by.mine | WJ_STAMP_BYTES;
    for (wj_line_summary *line = first.summary; at + WJ_LINE_BYTES <= end;
         at += WJ_LINE_BYTES, line++) {
        if (where != IN_LDS)
            __builtin_prefetch(line + LINES_AHEAD);
        if (where == IN_UNWRITTEN && line->stamps[WJ_READER] == mine)
            continue;
        if (where == IN_WRITTEN && !reads)
            hold(g, line);
        wj_stamp writer = line->stamps[WJ_WRITER], reader = line->stamps[WJ_READER];
        if (!(is_dead(g->by, reader) | (!reads & (reader == mine))) ||
            (where != IN_UNWRITTEN && !is_dead(g->by, writer)))
            break;
        stamp_whole(g->by, (wj_line){.summary = line}, reads ? WJ_READER : WJ_WRITER, g->site);
        g->has_stamped = true;
    }
    return at;
}

// The stamps of scattered lanes are seldom in the host's cache, and are best asked for all at once.
INLINE void prefetch(const wj_targets *targets, uint64_t starts, wj_role_in_race role) {
    for (; starts; starts &= starts - 1) {
        uintptr_t host = targets->host[__builtin_ctzll(starts)];
        wj_line line = wj_line_at(NULL, false, host);
        __builtin_prefetch(line.summary);
        __builtin_prefetch(&line.cells[role]->stamps[host / 4 % WJ_LINE_DWORDS]);
    }
}

// Neighbouring runs often share a line, so each line waits until the next comes up.
INLINE bool visit_lines(glance *g, ground where, wj_race_action action, const wj_targets *targets,
                        int64_t distance) {
    bool reads = action == WJ_READS;
    uint64_t lanes = wj_distinct_lanes(targets, where == IN_LDS ? targets->lds : targets->global);
    uint64_t bytes = 0;
    for (uintptr_t at = 0, end = 0, waiting = 0;;) {
        while (at >= end && lanes) {
            wj_run_of_lanes run = wj_take_run(targets, &lanes);
            end = (at = run.host + (uint64_t)distance) + run.bytes;
            if (run.bytes >= WJ_LINE_BYTES && at % WJ_LINE_BYTES == 0 &&
                (where == IN_UNWRITTEN || (where == IN_WRITTEN && action == WJ_WRITES)) &&
                at % WJ_STRETCH_BYTES + run.bytes <= WJ_STRETCH_BYTES)
                at = visit_plain_lines(g, where, reads, at, end);
        }
        uintptr_t start = at < end ? at / WJ_LINE_BYTES * WJ_LINE_BYTES : 0;
        if (start != waiting && bytes && !visit_line(g, where, reads, waiting, bytes))
            return false;
        if (!start)
            return true;
        bytes = (start == waiting ? bytes : 0) |
                (wj_low_bits((unsigned)WJ_MIN(end - start, WJ_LINE_BYTES)) & UINT64_MAX
                                                                                 << (at - start));
        waiting = start;
        at = start + WJ_LINE_BYTES;
    }
}

INLINE bool visit_for(const wj_race_wave *wave, const wj_race_access *access, ground where,
                      wj_race_action action) {
    glance g = {wj_yardstick_of(wave, where == IN_LDS), wave->group, .site = (uint32_t)access->pc};
    g.by.mine |= action == WJ_UPDATES ? WJ_STAMP_UPDATE : 0;
    // A read of LDS may be a poll, and an update may replace a write that others should see.
    bool is_wary = action == WJ_UPDATES || (where == IN_LDS && action == WJ_READS);
    g.by.wary = is_wary ? WJ_STAMP_UPDATE : 0;
    bool is_done = visit_lines(&g, where, action, access->targets, 0);
    let_go(&g);
    return is_done;
}

INLINE bool visit_space(const wj_race_wave *wave, const wj_race_access *access, ground where) {
    switch (access->action) {
    case WJ_READS: return visit_for(wave, access, where, WJ_READS);
    case WJ_WRITES: return visit_for(wave, access, where, WJ_WRITES);
    default: return visit_for(wave, access, where, WJ_UPDATES);
    }
}

FOR_EACH_HOST static bool visit(const wj_race_wave *wave, const wj_race_access *access,
                                bool in_lds) {
    return in_lds ? visit_space(wave, access, IN_LDS) : visit_space(wave, access, IN_WRITTEN);
}

FOR_EACH_HOST static bool visit_unwritten(wj_race_group *group, const wj_race_access *access,
                                          const wj_part_of_read *parts, unsigned count) {
    uint64_t announcements = wj_announcements;
    glance g = {wj_yardstick_of(&(wj_race_wave){.group = group}, false), group,
                .site = (uint32_t)access->pc};
    wj_stamp first = g.by.mine;
    for (const wj_part_of_read *part = parts; part < parts + count; part++) {
        g.by.mine = first | (wj_stamp)part->wave << WJ_STAMP_WAVE_SHIFT;
        if (!visit_lines(&g, IN_UNWRITTEN, WJ_READS, access->targets, part->distance))
            return false;
    }
    if (g.has_stamped)
        atomic_thread_fence(memory_order_seq_cst);
    return announcements == wj_announcements;
}

bool wj_stamp_unwritten(wj_race_group *group, const wj_race_access *access,
                        const wj_part_of_read *parts, unsigned count) {
    return visit_unwritten(group, access, parts, count);
}

bool wj_stamp_at_a_glance(const wj_race_wave *wave, const wj_race_access *access, bool in_lds) {
    const wj_targets *targets = access->targets;
    bool reads = access->action == WJ_READS;
    uint64_t starts = wj_distinct_lanes(targets, targets->global) & ~targets->joined;
    if (!in_lds && __builtin_popcountll(starts) >= SCATTERED_RUNS)
        prefetch(targets, starts, reads ? WJ_READER : WJ_WRITER);
    return (reads && !in_lds &&
            visit_unwritten(wave->group, access, &(wj_part_of_read){wave->index, 0}, 1)) ||
           visit(wave, access, in_lds);
}
