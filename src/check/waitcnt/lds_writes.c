#include "check/waitcnt/lds_writes.h"

#include "util/util.h"

#include <string.h>

enum { MOST_WAVES = 32 };

// Each wave numbers its writes of each kind from 1.
typedef struct {
    uint32_t issued, complete;
} progress;

typedef struct {
    uint64_t pc;
    uint32_t number;
    uint8_t wave, kind;
} cell;

struct wj_lds_writes {
    uintptr_t lds;
    progress now[MOST_WAVES][WJ_LDS_WRITE_KINDS], at_barrier[MOST_WAVES][WJ_LDS_WRITE_KINDS];
    uint8_t issuing[MOST_WAVES]; // One more than the kind that the wave's instruction is, or 0.
    cell cells[];                // One for each dword.
};

wj_lds_writes *wj_lds_writes_create(const uint8_t *lds, uint32_t bytes) {
    wj_lds_writes *writes = wj_allocate(1, sizeof *writes + bytes / 4 * sizeof(cell));
    writes->lds = (uintptr_t)lds;
    return writes;
}

void wj_lds_writes_count(wj_lds_writes *writes, unsigned wave, const wj_transition *transition) {
    writes->issuing[wave] = 0;
    for (unsigned kind = 0; kind < WJ_LDS_WRITE_KINDS; kind++) {
        progress *now = &writes->now[wave][kind];
        now->issued += transition->issued[kind];
        now->complete = now->issued - transition->outstanding[kind];
        if (transition->issued[kind])
            writes->issuing[wave] = (uint8_t)(kind + 1);
    }
}

void wj_lds_writes_barrier(wj_lds_writes *writes) {
    memcpy(writes->at_barrier, writes->now, sizeof writes->now);
}

void wj_lds_writes_note(wj_lds_writes *writes, const wj_side *writer, const wj_targets *targets) {
    unsigned kind = writes->issuing[writer->wave];
    cell written = {0};
    if (kind--)
        written = (cell){writer->pc, writes->now[writer->wave][kind].issued, (uint8_t)writer->wave,
                         (uint8_t)kind};
    for (uint64_t lanes = targets->lds; lanes;) {
        wj_run_of_lanes run = wj_take_run(targets, &lanes);
        uintptr_t first = run.host - writes->lds;
        for (uintptr_t i = first / 4; 4 * i < first + run.bytes; i++)
            writes->cells[i] = written;
    }
}

// A write since the last barrier is a matter for the race check.
static bool is_outstanding(const wj_lds_writes *writes, cell written, int reader) {
    bool own = written.wave == reader;
    progress known = (own ? writes->now : writes->at_barrier)[written.wave][written.kind];
    return written.number > known.complete && written.number <= known.issued &&
           (!own || written.kind == WJ_DIRECT_LOAD);
}

static void report(const wj_side *reader, cell written, unsigned lane, uintptr_t address) {
    wj_side sides[] = {*reader, *reader};
    sides[0].lane = (int)lane;
    sides[1].pc = written.pc;
    sides[1].wave = written.wave;
    sides[1].action = "still being written";
    wj_finding finding = {
        .kind = WJ_FINDING_MISSING_WAIT, .address = address, .sides = sides, .side_count = 2};
    if (!wj_is_repeat(&finding))
        wj_report(&finding, "LDS address 0x%lx is read before the wait that completes its write%s",
                  address, written.wave == reader->wave ? "" : ", which must precede the barrier");
}

void wj_lds_writes_check(const wj_lds_writes *writes, const wj_side *reader,
                         const wj_targets *targets) {
    for (uint64_t lanes = wj_distinct_lanes(targets, targets->lds); lanes;) {
        wj_run_of_lanes run = wj_take_run(targets, &lanes);
        uintptr_t first = run.host - writes->lds;
        for (uintptr_t at = first; at < first + run.bytes; at = at / 4 * 4 + 4) {
            if (is_outstanding(writes, writes->cells[at / 4], reader->wave)) {
                report(reader, writes->cells[at / 4],
                       run.lane + (unsigned)(at - first) / targets->bytes, at);
                return;
            }
        }
    }
}
