#include "check/race/glance.h"

#define INLINE __attribute__((always_inline)) static inline

// ThreadSanitizer has not started yet when the loader chooses among clones.
#if defined(__x86_64__) && !defined(WJ_SANITIZE_THREADS)
#define FOR_EACH_HOST __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define FOR_EACH_HOST
#endif

// The vectoriser is to see a loop.
#define FOR_DWORDS(i) _Pragma("GCC unroll 1") for (uint64_t i = 0; (i) < WJ_LINE_DWORDS; (i)++)

enum { SCATTERED_RUNS = 8, LINES_AHEAD = 8 }; // The next waves mostly want the lines ahead.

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

// It stores only what changes, since all threads may be reading the line.
INLINE bool stamp_line(wj_yardstick by, wj_line line, wj_role_in_race role, uint64_t bytes,
                       uint32_t site) {
    wj_stamp summary = line.summary->stamps[role], fates = 0;
    if (role == WJ_READER && (wj_is_open(by, summary) || summary == (by.mine | WJ_STAMP_BYTES)))
        return summary >= by.kernel;
    if (bytes == UINT64_MAX && (role == WJ_WRITER || !wj_is_mixed(summary))) {
        stamp_whole(by, line, role, site);
        return true;
    }
    wj_line_cells *cells = wj_cells_of(line, role);
    unsigned dword;
    if (is_in_one_dword(bytes, &dword)) {
        fates = fate_of(by, role, cells->stamps[dword], bytes_in_dword(bytes, dword));
        stamp_dword(by, cells, role, dword, bytes_in_dword(bytes, dword), site);
        return !(fates & STAYS_FROM_ELSEWHERE);
    }
    for (size_t at = 0; at < sizeof *cells; at += WJ_LINE_BYTES)
        __builtin_prefetch((const char *)(cells + LINES_AHEAD) + at);
    FOR_DWORDS (i)
        fates |= fate_of(by, role, cells->stamps[i], bytes_in_dword(bytes, i));
    if (bytes == UINT64_MAX && !(fates & STAYS))
        stamp_whole(by, line, role, site);
    else if (fates & CHANGES)
        FOR_DWORDS (i)
            stamp_dword(by, cells, role, i, bytes_in_dword(bytes, i), site);
    return !(fates & STAYS_FROM_ELSEWHERE);
}

// Whether a read would leave this stamp as it is, with no closer look.
INLINE bool covers_read(wj_yardstick by, wj_stamp reader, wj_stamp bytes) {
    return wj_is_open(by, reader) ? reader >= by.kernel
                                  : reader == wj_with_bytes(by.mine, reader, bytes);
}

INLINE bool is_read_already(wj_yardstick by, wj_line line, uint64_t bytes) {
    wj_stamp summary = __atomic_load_n(&line.summary->stamps[WJ_READER], __ATOMIC_ACQUIRE);
    if (!wj_is_mixed(summary))
        return covers_read(by, summary, WJ_STAMP_BYTES);
    const wj_stamp *stamps = line.cells[WJ_READER]->stamps;
    unsigned dword;
    if (is_in_one_dword(bytes, &dword))
        return covers_read(by, stamps[dword], bytes_in_dword(bytes, dword));
    wj_stamp fates = 0;
    FOR_DWORDS (i)
        fates |= fate_of(by, WJ_READER, stamps[i], bytes_in_dword(bytes, i));
    return !(fates & (CHANGES | STAYS_FROM_ELSEWHERE));
}

INLINE bool visit_line(wj_yardstick by, wj_line line, bool in_lds, bool reads, uint64_t bytes,
                       uint32_t site) {
    if (reads && !in_lds && is_read_already(by, line, bytes))
        return !meets(by, line, WJ_WRITER, bytes);
    wj_lock_line(line.summary, in_lds);
    bool is_done = !meets(by, line, WJ_WRITER, bytes) &&
                   (reads || !meets(by, line, WJ_READER, bytes)) &&
                   stamp_line(by, line, reads ? WJ_READER : WJ_WRITER, bytes, site);
    wj_unlock_line(line.summary, in_lds);
    return is_done;
}

typedef enum { NEEDS_NOTHING, NEEDS_STAMP, NEEDS_CLOSER_LOOK } need;

INLINE need need_of(wj_yardstick by, const wj_line_summary *line, bool reads) {
    wj_stamp writer = line->stamps[WJ_WRITER], reader = line->stamps[WJ_READER];
    bool is_read = wj_is_open(by, reader);
    if (wj_is_mixed(writer) | wj_is_mixed(reader) | wj_is_open(by, writer) |
        (is_read & (!reads | (reader < by.kernel))))
        return NEEDS_CLOSER_LOOK;
    return is_read ? NEEDS_NOTHING : NEEDS_STAMP;
}

// Takes whole lines for as long as their summaries say all, and gives where it stopped.
INLINE uintptr_t visit_plain_lines(wj_yardstick by, wj_line_summary *line, bool in_lds,
                                   uintptr_t at, uintptr_t end, bool reads, uint32_t site) {
    for (; at + WJ_LINE_BYTES <= end; at += WJ_LINE_BYTES, line++) {
        __builtin_prefetch(line + LINES_AHEAD);
        need found = need_of(by, line, reads);
        if (found == NEEDS_STAMP) {
            wj_lock_line(line, in_lds);
            if ((found = need_of(by, line, reads)) == NEEDS_STAMP)
                stamp_whole(by, (wj_line){.summary = line}, reads ? WJ_READER : WJ_WRITER, site);
            wj_unlock_line(line, in_lds);
        }
        if (found == NEEDS_CLOSER_LOOK)
            break;
    }
    return at;
}

// The stamps of scattered lanes are seldom in the host's cache, and are best asked for all at once.
INLINE void prefetch(const wj_targets *targets, uint64_t starts, wj_role_in_race role) {
    for (; starts; starts &= starts - 1) {
        uintptr_t host = targets->host[__builtin_ctzll(starts)];
        wj_line line = wj_line_at(NULL, false, host);
        const wj_stamp *summary = &line.summary->stamps[role];
        const wj_stamp *cell = &line.cells[role]->stamps[host / 4 % WJ_LINE_DWORDS];
        __builtin_prefetch(*summary == WJ_MIXED ? cell : summary);
    }
}

// Neighbouring runs often share a line, so each line waits until the next comes up.
INLINE bool visit_lines(const wj_race_wave *wave, const wj_race_access *access, bool in_lds,
                        wj_race_action action) {
    const wj_targets *targets = access->targets;
    wj_yardstick by = wj_yardstick_of(wave, in_lds);
    by.mine |= action == WJ_UPDATES ? WJ_STAMP_UPDATE : 0;
    // A read of LDS may be a poll, and an update may replace a write that others should see.
    bool is_wary = action == WJ_UPDATES || (in_lds && action == WJ_READS);
    by.wary = is_wary ? WJ_STAMP_UPDATE : 0;
    uint64_t lanes = wj_distinct_lanes(targets, in_lds ? targets->lds : targets->global), bytes = 0;
    if (!in_lds && __builtin_popcountll(lanes & ~targets->joined) >= SCATTERED_RUNS)
        prefetch(targets, lanes & ~targets->joined, action == WJ_READS ? WJ_READER : WJ_WRITER);
    for (uintptr_t at = 0, end = 0, waiting = 0;;) {
        while (at >= end && lanes) {
            wj_run_of_lanes run = wj_take_run(targets, &lanes);
            end = (at = run.host) + run.bytes;
            if (run.bytes >= WJ_LINE_BYTES && action != WJ_UPDATES && at % WJ_LINE_BYTES == 0 &&
                (in_lds || at % WJ_CHUNK_BYTES + run.bytes <= WJ_CHUNK_BYTES))
                at = visit_plain_lines(by, wj_line_at(wave->group, in_lds, at).summary, in_lds, at,
                                       end, action == WJ_READS, (uint32_t)access->pc);
        }
        uintptr_t start = at < end ? at / WJ_LINE_BYTES * WJ_LINE_BYTES : 0;
        if (start != waiting && bytes &&
            !visit_line(by, wj_line_at(wave->group, in_lds, waiting), in_lds, action == WJ_READS,
                        bytes, (uint32_t)access->pc))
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

INLINE bool visit_space(const wj_race_wave *wave, const wj_race_access *access, bool in_lds) {
    switch (access->action) {
    case WJ_READS: return visit_lines(wave, access, in_lds, WJ_READS);
    case WJ_WRITES: return visit_lines(wave, access, in_lds, WJ_WRITES);
    default: return visit_lines(wave, access, in_lds, WJ_UPDATES);
    }
}

FOR_EACH_HOST static bool visit(const wj_race_wave *wave, const wj_race_access *access,
                                bool in_lds) {
    return in_lds ? visit_space(wave, access, true) : visit_space(wave, access, false);
}

bool wj_stamp_at_a_glance(const wj_race_wave *wave, const wj_race_access *access, bool in_lds) {
    return visit(wave, access, in_lds);
}
