#include "check/race/glance.h"

#include "check/race/readers.h"
#include "util/clones.h"

#define INLINE __attribute__((always_inline)) static inline

// The vectoriser is to see a loop.
#define FOR_DWORDS(i) _Pragma("GCC unroll 1") for (uint64_t i = 0; (i) < WJ_LINE_DWORDS; (i)++)

// The next waves and workgroups mostly want the lines ahead.
enum { MANY_LINES = 12, LINES_AHEAD = 32, CELLS_AHEAD = 4 };

// `bytes` has a bit for each of a line.
INLINE wj_stamp bytes_in_dword(uint64_t bytes, uint64_t dword) {
    return bytes >> 4 * dword & WJ_STAMP_BYTES;
}

// The dword, if the bytes are in only one.
INLINE bool is_in_one_dword(uint64_t bytes, unsigned *dword) {
    *dword = (unsigned)__builtin_ctzll(bytes) / 4;
    return bytes >> 4 * *dword <= WJ_STAMP_BYTES;
}

INLINE bool is_live(wj_yardstick by, wj_stamp stamp) {
    return stamp - by.live < by.live_range;
}

// Atomic updates do not race with one another.
INLINE wj_stamp clash(wj_yardstick by, wj_role_in_race role, wj_stamp stamp, wj_stamp bytes) {
    wj_stamp odd = role == WJ_WRITER ? (stamp ^ by.mine) & by.wary : 0;
    bool doubtful = (wj_is_open(by, stamp) & !(stamp & by.mine & WJ_STAMP_UPDATE)) |
                    ((odd != 0) & is_live(by, stamp));
    return doubtful ? stamp & bytes : 0;
}

INLINE bool meets(wj_yardstick by, wj_line line, wj_role_in_race role, uint64_t bytes) {
    wj_stamp summary = __atomic_load_n(&line.summary->stamps[role], __ATOMIC_ACQUIRE), found = 0;
    if (!wj_is_mixed(summary))
        return is_live(by, summary) && clash(by, role, summary, WJ_STAMP_BYTES);
    const wj_stamp *stamps = line.cells[role]->stamps;
    unsigned dword;
    if (is_in_one_dword(bytes, &dword))
        return is_live(by, stamps[dword]) &&
               clash(by, role, stamps[dword], bytes_in_dword(bytes, dword));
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

typedef enum { IN_WRITTEN, IN_UNWRITTEN } ground; // See check/race/unwritten.h.

typedef struct {
    wj_yardstick by;
    wj_race_group *group; // For its last readers, if it has any.
    uint32_t site;
    uint32_t *held; // A lock, which is kept for the next line.
} glance;

INLINE void let_go(glance *g) {
    if (g->held)
        wj_unlock(g->held);
    g->held = NULL;
}

INLINE void hold(glance *g, wj_line_summary *line) {
    if (wj_lock_of(line) == g->held)
        return;
    let_go(g);
    wj_lock(g->held = wj_lock_of(line));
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

INLINE void stamp_cells(glance *g, wj_line line, wj_role_in_race role, uint64_t bytes) {
    wj_line_cells *cells = wj_cells_of(line, role);
    unsigned dword;
    if (is_in_one_dword(bytes, &dword)) {
        stamp_dword(g->by, cells, role, dword, bytes_in_dword(bytes, dword), g->site);
        return;
    }
    for (size_t at = 0; at < sizeof *cells; at += WJ_LINE_BYTES)
        __builtin_prefetch((const char *)(cells + CELLS_AHEAD) + at, 1);
    wj_yardstick by = g->by;
    uint32_t site = g->site;
    FOR_DWORDS (i)
        stamp_dword(by, cells, role, i, bytes_in_dword(bytes, i), site);
}

// It stores only what changes, since all threads may be reading the line.
INLINE bool read_line(glance *g, ground where, wj_line line, uintptr_t start, uint64_t bytes) {
    wj_stamp fates = fates_of_read(g->by, line, bytes);
    if (fates & CHANGES) {
        hold(g, line.summary);
        fates = fates_of_read(g->by, line, bytes);
    }
    if (where != IN_UNWRITTEN &&
        (fates & STAYS_FROM_ELSEWHERE || meets(g->by, line, WJ_WRITER, bytes)))
        return false;
    if (fates & STAYS && g->group)
        wj_note_reader(g->group,
                       (wj_last_reader){start, bytes, g->by.mine | WJ_STAMP_BYTES, g->site});
    if (bytes == UINT64_MAX && fates == CHANGES)
        stamp_whole(g->by, line, WJ_READER, g->site);
    else if (fates & CHANGES)
        stamp_cells(g, line, WJ_READER, bytes);
    return true;
}

INLINE bool write_line(glance *g, wj_line line, uint64_t bytes) {
    hold(g, line.summary);
    if (meets(g->by, line, WJ_WRITER, bytes) || meets(g->by, line, WJ_READER, bytes))
        return false;
    if (bytes == UINT64_MAX)
        stamp_whole(g->by, line, WJ_WRITER, g->site);
    else
        stamp_cells(g, line, WJ_WRITER, bytes);
    return true;
}

// The stamps of scattered lanes are seldom in the host's cache, and are best asked for all at once.
INLINE void prefetch(const wj_lines *lines, wj_role_in_race role) {
    for (const wj_used_line *used = lines->at; used < lines->at + lines->count; used++) {
        wj_line line = wj_line_at(NULL, false, used->start);
        __builtin_prefetch(line.summary);
        if (used->bytes != UINT64_MAX)
            __builtin_prefetch(&line.cells[role]->stamps[__builtin_ctzll(used->bytes) / 4]);
    }
}

INLINE bool visit_lines(glance g, ground where, bool reads, const wj_lines *lines) {
    bool is_done = true;
    if (lines->count >= MANY_LINES)
        prefetch(lines, reads ? WJ_READER : WJ_WRITER);
    for (const wj_used_line *used = lines->at, *end = used + lines->count; used < end && is_done;
         used++) {
        wj_line line = wj_line_at(NULL, false, used->start);
        __builtin_prefetch(line.summary + LINES_AHEAD);
        is_done &= reads ? read_line(&g, where, line, used->start, used->bytes)
                         : write_line(&g, line, used->bytes);
    }
    let_go(&g);
    return is_done;
}

INLINE glance glance_for(const wj_race_wave *wave, uint64_t pc, wj_race_action action,
                         bool in_lds) {
    wj_race_group *group = wave->group;
    glance g = {wj_yardstick_of(wave, in_lds), group->last_readers ? group : NULL,
                .site = (uint32_t)pc};
    g.by.mine |= action == WJ_UPDATES ? WJ_STAMP_UPDATE : 0;
    // A read of LDS may be a poll, and an update may replace a write that others should see.
    g.by.wary = action == WJ_UPDATES || (in_lds && action == WJ_READS) ? WJ_STAMP_UPDATE : 0;
    return g;
}

WJ_FOR_EACH_HOST static bool visit(const wj_race_wave *wave, const wj_race_access *access,
                                   const wj_lines *lines) {
    uint64_t pc = access->pc;
    switch (access->action) {
    case WJ_READS:
        return visit_lines(glance_for(wave, pc, WJ_READS, false), IN_WRITTEN, true, lines);
    case WJ_WRITES:
        return visit_lines(glance_for(wave, pc, WJ_WRITES, false), IN_WRITTEN, false, lines);
    default: return visit_lines(glance_for(wave, pc, WJ_UPDATES, false), IN_WRITTEN, false, lines);
    }
}

WJ_FOR_EACH_HOST static void visit_unwritten(const glance *g, const wj_lines *lines) {
    visit_lines(*g, IN_UNWRITTEN, true, lines);
}

// Whether it is the workgroup's own, from this phase.
INLINE bool is_recent(wj_yardstick by, wj_stamp stamp) {
    return stamp - by.group - by.phase_start < by.live_range - by.phase_start;
}

INLINE bool visit_lds_dword(const glance *g, wj_race_action action, wj_line line, uintptr_t host,
                            wj_stamp bytes) {
    const wj_stamp whose = ~wj_low_bits(WJ_STAMP_GROUP_SHIFT) | WJ_STAMP_UPDATE;
    unsigned i = host / 4 % WJ_LINE_DWORDS;
    wj_role_in_race role = action == WJ_READS ? WJ_READER : WJ_WRITER;
    wj_stamp writer = line.cells[WJ_WRITER]->stamps[i], reader = line.cells[WJ_READER]->stamps[i];
    bool is_harmless = action == WJ_UPDATES ? !((writer ^ g->by.mine) & whose)
                                            : !is_recent(g->by, writer) && !(writer & g->by.wary);
    if (!is_harmless && clash(g->by, WJ_WRITER, writer, bytes))
        return false;
    if (is_recent(g->by, reader) && wj_is_open(g->by, reader)) {
        if (action == WJ_READS)
            wj_note_reader(g->group, (wj_last_reader){host - 4 * i, bytes << 4 * i,
                                                      g->by.mine | WJ_STAMP_BYTES, g->site});
        if (action == WJ_READS || clash(g->by, WJ_READER, reader, bytes))
            return action == WJ_READS;
    }
    line.cells[role]->sites[i] = g->site;
    line.cells[role]->stamps[i] =
        wj_with_bytes(g->by.mine, role == WJ_READER ? reader : writer, bytes);
    return true;
}

// What comes this far is seldom regular, so LDS has a stamp for each dword, and no summaries.
INLINE bool visit_lds_for(const wj_race_wave *wave, const wj_race_access *access,
                          wj_race_action action) {
    const glance g = glance_for(wave, access->pc, action, true);
    const wj_race_group group = *wave->group;
    const wj_targets *targets = access->targets;
    for (uint64_t lanes = wj_distinct_lanes(targets, targets->lds); lanes;) {
        wj_run_of_lanes run = wj_take_run(targets, &lanes);
        bool is_aligned = (run.host | run.bytes) % 4 == 0;
        for (uintptr_t host = run.host / 4 * 4; host < run.host + run.bytes; host += 4)
            if (!visit_lds_dword(&g, action, wj_line_at(&group, true, host), host,
                                 is_aligned ? WJ_STAMP_BYTES : wj_bytes_in_dword(run, host)))
                return false;
    }
    return true;
}

WJ_FOR_EACH_HOST static bool visit_lds(const wj_race_wave *wave, const wj_race_access *access) {
    switch (access->action) {
    case WJ_READS: return visit_lds_for(wave, access, WJ_READS);
    case WJ_WRITES: return visit_lds_for(wave, access, WJ_WRITES);
    default: return visit_lds_for(wave, access, WJ_UPDATES);
    }
}

bool wj_stamp_at_a_glance(const wj_race_wave *wave, const wj_race_access *access,
                          const wj_lines *lines) {
    return lines ? visit(wave, access, lines) : visit_lds(wave, access);
}

void wj_stamp_unwritten(wj_yardstick by, uint32_t site, const wj_lines *lines,
                        wj_race_group *group) {
    visit_unwritten(&(glance){by, group, .site = site}, lines);
}
