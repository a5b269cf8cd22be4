#include "check/waitcnt/in_flight.h"

#include "util/util.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_WAVES = 32, CELLS = 1 << 16 };
enum { READER, WRITER, ROLES };

// Each wave numbers its accesses of each kind from 1.
typedef struct {
    uint32_t issued, complete;
} progress;

// The last access to a dword. Dwords that lie CELLS apart share one, and the later has it.
typedef struct {
    uintptr_t dword;
    uint64_t pc;
    uint32_t number; // 0 for an access that is not followed.
    uint8_t wave, kind, bytes;
    bool is_atomic;
} cell;

struct wj_in_flight {
    uintptr_t lds;
    progress now[MOST_WAVES][WJ_FLIGHT_KINDS], at_barrier[MOST_WAVES][WJ_FLIGHT_KINDS];
    uint8_t issuing[MOST_WAVES]; // The kind of the wave's instruction.
    cell cells[ROLES][CELLS];
};

typedef struct {
    wj_in_flight *self;
    wj_side side;
    cell own;
    bool writes, in_lds, is_reported;
} visit;

wj_in_flight *wj_in_flight_create(void) {
    return wj_allocate(1, sizeof(wj_in_flight));
}

void wj_in_flight_start(wj_in_flight *self, const uint8_t *lds) {
    self->lds = (uintptr_t)lds;
    for (unsigned wave = 0; wave < MOST_WAVES; wave++)
        for (unsigned kind = 0; kind < WJ_FLIGHT_KINDS; kind++)
            self->now[wave][kind].complete = self->now[wave][kind].issued;
    wj_in_flight_barrier(self);
}

void wj_in_flight_count(wj_in_flight *self, unsigned wave, const wj_transition *transition) {
    self->issuing[wave] = WJ_FLIGHT_KINDS;
    for (unsigned kind = 0; kind < WJ_FLIGHT_KINDS; kind++) {
        progress *now = &self->now[wave][kind];
        now->issued += transition->issued[kind];
        now->complete = now->issued - transition->outstanding[kind];
        if (transition->issued[kind])
            self->issuing[wave] = (uint8_t)kind;
    }
}

void wj_in_flight_barrier(wj_in_flight *self) {
    memcpy(self->at_barrier, self->now, sizeof self->now);
}

// An access since the last barrier is a matter for the race check.
static bool is_in_flight(const visit *v, const cell *met) {
    if (met->dword != v->own.dword || !(met->bytes & v->own.bytes) ||
        (met->is_atomic && v->own.is_atomic))
        return false;
    bool is_own = met->wave == v->own.wave;
    progress known = (is_own ? v->self->now : v->self->at_barrier)[met->wave][met->kind];
    return met->number > known.complete && met->number <= known.issued &&
           (!is_own || (met->kind == WJ_DIRECT_LOAD && !v->writes));
}

static void report(visit *v, const cell *met, bool was_write, unsigned lane) {
    wj_side sides[] = {v->side, v->side};
    sides[0].lane = (int)lane;
    sides[1].pc = met->pc;
    sides[1].wave = met->wave;
    sides[1].calls = NULL;
    sides[1].action = was_write ? WJ_STILL_BEING "written" : WJ_STILL_BEING "read";
    wj_finding finding = {
        .kind = WJ_FINDING_MISSING_WAIT, .is_global = !v->in_lds, .sides = sides, .side_count = 2};
    v->is_reported = true;
    if (wj_is_repeat(&finding))
        return;
    uintptr_t host = met->dword + (unsigned)__builtin_ctz(met->bytes & v->own.bytes);
    finding.address =
        v->in_lds ? host - v->self->lds : wj_address_map_address_of(v->side.kernel->memory, host);
    wj_report(&finding, "%s address 0x%" PRIx64 " is %s before the wait that completes its %s%s",
              v->in_lds ? "LDS" : "global", finding.address, v->writes ? "written" : "read",
              was_write ? "write" : "read",
              met->wave == v->own.wave ? "" : ", which must precede the barrier");
}

static void visit_run(visit *v, wj_run_of_lanes run, unsigned lane_bytes) {
    uintptr_t end = run.host + run.bytes;
    for (uintptr_t at = run.host; at < end; at = v->own.dword + 4) {
        v->own.dword = at / 4 * 4;
        v->own.bytes =
            (uint8_t)(wj_low_bits((unsigned)WJ_MIN(end - v->own.dword, 4)) & ~wj_low_bits(at % 4));
        for (unsigned role = v->writes ? READER : WRITER; role < ROLES; role++) {
            const cell *met = &v->self->cells[role][at / 4 % CELLS];
            if (!v->is_reported && is_in_flight(v, met))
                report(v, met, role == WRITER, run.lane + (unsigned)(at - run.host) / lane_bytes);
        }
        // A read that is followed must not give way to a scalar one.
        if (v->writes || v->own.number)
            v->self->cells[v->writes][at / 4 % CELLS] = v->own;
    }
}

void wj_in_flight_access(wj_in_flight *self, wj_side side, wj_op op, const wj_targets *targets) {
    unsigned kind = self->issuing[side.wave];
    bool follows_global = side.kernel->follows_global;
    for (unsigned in_lds = !follows_global; in_lds < 2; in_lds++) {
        bool is_followed = kind < WJ_FLIGHT_KINDS && in_lds == (kind < WJ_GLOBAL_READ);
        visit v = {self, side, .writes = op != WJ_OP_LOAD, .in_lds = in_lds};
        v.own = (cell){.pc = side.pc,
                       .number = is_followed ? self->now[side.wave][kind].issued : 0,
                       .wave = (uint8_t)side.wave,
                       .kind = is_followed ? (uint8_t)kind : 0,
                       .is_atomic = op == WJ_OP_ATOMIC};
        uint64_t lanes = wj_distinct_lanes(targets, in_lds ? targets->lds : targets->global);
        while (lanes)
            visit_run(&v, wj_take_run(targets, &lanes), targets->bytes);
    }
}
