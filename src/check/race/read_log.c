#include "check/race/read_log.h"

#include "check/race/glance.h"

enum { BLOCK_BYTES = 16 << 10, MOST_BYTES = 128 << 20 };

struct wj_read_block {
    wj_read_block *next;
    size_t used;
    char bytes[BLOCK_BYTES];
};

static size_t size_of(bool is_direct) {
    return is_direct ? offsetof(wj_logged_read, direct) + sizeof(wj_direct_read)
                     : sizeof(wj_logged_read);
}

static wj_read_block *take_block(wj_read_block **spares) {
    static _Atomic unsigned made;
    wj_read_block *block = *spares;
    if (!block && made >= MOST_BYTES / BLOCK_BYTES)
        return NULL;
    if (!block) {
        made++;
        return wj_allocate(1, sizeof *block);
    }
    *spares = block->next;
    block->next = NULL;
    block->used = 0;
    return block;
}

wj_logged_read *wj_log_read(wj_read_log *log, wj_read_block **spares, bool is_direct) {
    wj_read_block *block = log->newest;
    if (!block || block->used + sizeof(wj_logged_read) > BLOCK_BYTES) {
        if (!(block = take_block(spares)))
            return NULL;
        *(log->newest ? &log->newest->next : &log->oldest) = block;
        log->newest = block;
    }
    wj_logged_read *read = (wj_logged_read *)(block->bytes + block->used);
    block->used += size_of(is_direct);
#if defined(__x86_64__)
    read->time = __builtin_ia32_rdtsc();
#else
    read->time = wj_now();
#endif
    return read;
}

static void find_targets(const wj_logged_read *read, unsigned wave, wj_targets *targets) {
    if (read->is_direct) {
        wj_find_direct_targets(&read->direct, read->makers, wave, false, targets);
        return;
    }
    targets->global = read->lanes;
    targets->joined = read->joined;
    targets->repeated = read->repeated;
    targets->bytes = read->makers.bytes;
    for (unsigned lane = 0; lane < WJ_MAX_LANES; lane++)
        targets->host[lane] = read->lowest + read->offsets[lane];
}

const wj_logged_read *wj_oldest_read(const wj_read_log *log) {
    return log->oldest ? (const wj_logged_read *)(log->oldest->bytes + log->taken) : NULL;
}

static void drop_oldest_block(wj_read_log *log, wj_read_block **spares) {
    wj_read_block *block = log->oldest;
    log->oldest = block->next;
    log->newest = log->oldest ? log->newest : NULL;
    log->taken = 0;
    block->next = *spares;
    *spares = block;
}

void wj_stamp_oldest_read(wj_read_log *log, wj_read_block **spares, wj_race_group *notes) {
    const wj_logged_read *read = wj_oldest_read(log);
    for (unsigned wave = read->makers.first; wave < read->makers.end; wave++) {
        if (read->is_direct && wj_only_repeats(&read->direct, read->makers, wave))
            continue;
        wj_targets targets;
        wj_lines lines;
        find_targets(read, wave, &targets);
        wj_find_lines(&targets, &lines);
        wj_yardstick by = wj_yardstick_at((wj_moment){read->group, wave, read->clock},
                                          read->barrier_clock, log->first, log->first, log->first);
        wj_stamp_unwritten(by, read->site, &lines, notes);
    }
    log->taken += size_of(read->is_direct);
    if (log->taken == log->oldest->used)
        drop_oldest_block(log, spares);
}

void wj_empty_log(wj_read_log *log, wj_read_block **spares) {
    while (log->oldest)
        drop_oldest_block(log, spares);
}
