#include "check/race/race.h"

#include "check/fetch.h"
#include "check/findings.h"
#include "check/init/host_writes.h"
#include "check/race/glance.h"
#include "check/race/polls.h"
#include "check/race/readers.h"
#include "check/race/stores.h"
#include "check/race/unwritten.h"
#include "check/streams/streams.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LAST_CLOCK ((1U << WJ_CLOCK_BITS) - 2 * WJ_TICKS_IN_A_PHASE)

typedef struct {
    wj_race_wave *wave;
    const wj_race_access *access;
    bool in_lds;
    wj_yardstick by;
    bool reported;
} visit;

static uintptr_t ignored, ignored_bytes;

wj_ordered_kernel *wj_race_start_kernel(const wj_kernel_code *code, uint64_t entry, uint32_t waves,
                                        const wj_work *work) {
    bool renumbered;
    wj_ordered_kernel *started = wj_order_start(code, entry, waves, work, &renumbered);
    if (renumbered) {
        wj_erase_stamps();
        wj_forget_reads();
    }
    return started;
}

void wj_race_start_group(wj_race_group *group, wj_ordered_kernel *kernel, uint64_t index,
                         const uint8_t *lds, uint32_t lds_bytes) {
    wj_knowledge known = {kernel->work.past.acquired, kernel->work.past.acquired};
    uint32_t lines = lds_bytes / WJ_LINE_BYTES + 1;
    size_t stamp_bytes = wj_round_up(wj_stamp_bytes(lines), WJ_LINE_BYTES);
    if (group->lds_lines != lines || (kernel->first == 1 && group->number > kernel->count)) {
        size_t bytes = stamp_bytes + WJ_RECENT_LINES * sizeof(wj_last_reader);
        free(group->lds_stamps);
        group->lds_stamps = wj_allocate_aligned(WJ_LINE_BYTES, bytes, "the race check");
        memset(group->lds_stamps, 0, bytes);
        for (uint32_t i = 0; i < lines; i++)
            *wj_line_in(group->lds_stamps, lines, i).summary =
                (wj_line_summary){.stamps = {WJ_IN_CELLS, WJ_IN_CELLS}};
    }
    *group = (wj_race_group){.kernel = kernel,
                             .number = kernel->first + (uint32_t)(index % kernel->count),
                             .known = known,
                             .pooled = known,
                             .lds = lds,
                             .stampings = wj_count_stampings(),
                             .reader = group->reader,
                             .lds_lines = lines,
                             .lds_stamps = group->lds_stamps,
                             .last_readers = (void *)((char *)group->lds_stamps + stamp_bytes)};
}

void wj_race_barrier(wj_race_group *group) {
    if (group->clock < LAST_CLOCK)
        group->barrier_clock = group->clock =
            (uint32_t)wj_round_up(group->clock + 1, WJ_TICKS_IN_A_PHASE);
    group->known = group->pooled;
    group->has_last_readers = false;
}

static void tick(wj_race_group *group) {
    group->clock += group->clock < LAST_CLOCK;
}

void wj_race_drain(wj_race_wave *wave) {
    if (wave->last_clock > wave->group->clock)
        tick(wave->group);
}

static wj_knowledge knowledge_of(const wj_race_wave *wave) {
    wj_knowledge shared = wave->group->known;
    return (wj_knowledge){WJ_MAX(wave->known.horizon, shared.horizon),
                          WJ_MAX(wave->known.fresh, shared.fresh)};
}

// A workgroup's waves share a cache.
void wj_race_refresh(wj_race_wave *wave) {
    wave->group->has_fenced = true;
    wave->known.fresh = knowledge_of(wave).horizon;
    wave->group->pooled.fresh = WJ_MAX(wave->group->pooled.fresh, wave->known.fresh);
}

static void acquire(wj_race_wave *wave, uint64_t pc) {
    wave->group->last_acquire = pc;
    wave->known.horizon = wave->group->pooled.horizon = wj_order_acquire(wave->group->kernel);
}

void wj_race_arrive(wj_race_wave *wave) {
    wj_race_group *group = wave->group;
    wj_order_release(group->kernel, (wj_moment){group->number, wave->index, group->clock});
}

// Its users invalidate their caches before they arrive, and load nothing while they wait.
void wj_race_depart(wj_race_wave *wave) {
    acquire(wave, 0);
    wj_race_refresh(wave);
}

void wj_race_ignore(const void *host, uint64_t size) {
    ignored = (uintptr_t)host;
    ignored_bytes = size;
}

bool wj_race_ignores(const void *host) {
    return (uintptr_t)host - ignored < ignored_bytes;
}

static wj_moment moment_of(wj_stamp stamp) {
    return (wj_moment){(uint32_t)(stamp >> WJ_STAMP_GROUP_SHIFT),
                       wj_field(stamp, WJ_STAMP_WAVE_SHIFT, 5),
                       wj_field(stamp, WJ_STAMP_CLOCK_SHIFT, WJ_CLOCK_BITS)};
}

// An atomic store is often a plain instruction, so it shows what it is only when someone sees it.
static void take_as_flag(wj_race_wave *wave, wj_yardstick by, wj_stamp *writer) {
    if (!wj_is_open(by, *writer) || *writer & (WJ_STAMP_FLAG | WJ_STAMP_UPDATE))
        return;
    wj_order_release(wave->group->kernel, moment_of(*writer));
    *writer |= WJ_STAMP_FLAG;
}

void wj_race_observe(wj_race_wave *wave, const wj_race_access *access) {
    const wj_targets *targets = access->targets;
    for (unsigned in_lds = 0; in_lds < 2; in_lds++) {
        wj_yardstick by = wj_yardstick_of(wave, in_lds);
        uint64_t lanes = wj_distinct_lanes(targets, in_lds ? targets->lds : targets->global);
        for (; lanes; lanes &= lanes - 1) {
            uintptr_t host = targets->host[__builtin_ctzll(lanes)];
            wj_line line = wj_line_at(wave->group, in_lds, host);
            wj_stamp summary = __atomic_load_n(&line.summary->stamps[WJ_WRITER], __ATOMIC_SEQ_CST);
            if (!wj_is_mixed(summary) && !wj_is_open(by, summary))
                continue;
            wj_lock_line(line.summary, in_lds);
            take_as_flag(wave, by,
                         &wj_cells_of(line, WJ_WRITER)->stamps[host / 4 % WJ_LINE_DWORDS]);
            wj_unlock_line(line.summary, in_lds);
        }
    }
    acquire(wave, access->pc);
}

// One dword of a run, and an earlier access to it.
typedef struct {
    uintptr_t host;
    unsigned bytes;
    wj_run_of_lanes run;
    wj_stamp stamp;
    uint32_t site;
    bool was_write;
} encounter;

static bool writes_what_is_there(const visit *v, const encounter *met) {
    const wj_race_access *store = v->access;
    if (!store->data && !store->bytes)
        return false;
    for (unsigned byte = 0; byte < 4; byte++) {
        uintptr_t host = met->host + byte;
        if (met->bytes & met->stamp & 1U << byte &&
            (store->data ? wj_byte_of_store(store, met->run, host)
                         : store->bytes[host - met->run.host]) !=
                wj_byte_stored_by(moment_of(met->stamp).group, host))
            return false;
    }
    return true;
}

// Says which fence would order the two, if an atomic or a flag lies between them.
static const char *find_advice(const visit *v, const encounter *met) {
    const wj_ordered_kernel *own = v->wave->group->kernel;
    wj_moment then = moment_of(met->stamp);
    wj_knowledge known = knowledge_of(v->wave);
    wj_ordered_kernel other;
    if (!met->was_write || then.group == v->wave->group->number ||
        !wj_order_holds(own, known.horizon, then, false, &other))
        return NULL;
    bool has_release = wj_order_holds(own, known.horizon, then, true, &other);
    bool has_acquire =
        v->access->action != WJ_READS || wj_order_holds(own, known.fresh, then, false, &other);
    if (has_release)
        return "only an acquire is missing: add __threadfence() between the atomic or flag that "
               "this workgroup reads and this read";
    if (has_acquire)
        return "only a release is missing: add __threadfence() between the earlier write and the "
               "atomic or flag that announces it";
    return "a release and an acquire are missing: add __threadfence() after the earlier write, "
           "and before this read";
}

static void report(visit *v, const encounter *met, const wj_ordered_kernel *other, uint64_t pc) {
    static const char *const actions[] = {"read", "write", "atomic update", "atomic exchange"};
    const wj_ordered_kernel *own = v->wave->group->kernel;
    wj_moment then = moment_of(met->stamp);
    uintptr_t host = met->host + (unsigned)__builtin_ctz(met->bytes & (unsigned)met->stamp);
    wj_instruction in;
    bool is_read = !met->was_write && !(wj_decode_at(&other->code, pc, &in) && in.data.kind);
    const char *earlier = is_read                        ? "earlier read"
                          : met->stamp & WJ_STAMP_UPDATE ? "earlier atomic update"
                                                         : "earlier write";
    const wj_side sides[] = {
        {&own->code, v->access->pc, actions[v->access->action], v->wave->group->number - own->first,
         (int)v->wave->index,
         (int)(met->run.lane + (host - met->run.host) / v->access->targets->bytes), v->wave->calls},
        {&other->code, pc, earlier, then.group - other->first, (int)then.wave, WJ_NOBODY, NULL},
    };
    wj_finding finding = {.kind = v->in_lds ? WJ_FINDING_LDS_RACE : WJ_FINDING_GLOBAL_RACE,
                          .is_global = !v->in_lds,
                          .sides = sides,
                          .side_count = 2};
    v->reported = true;
    if (wj_is_repeat(&finding))
        return;
    finding.address = v->in_lds ? host - (uintptr_t)v->wave->group->lds
                                : wj_address_map_address_of(own->code.memory, host);
    finding.advice = find_advice(v, met);
    finding.flag_read = finding.advice ? v->wave->group->last_acquire : 0;
    const char *agent = own->code.agent;
    wj_report(&finding, "%s of %s address 0x%" PRIx64 "%s%s races with an %s by %s", sides->action,
              v->in_lds ? "LDS" : "global", finding.address, agent ? " by " : "",
              agent ? agent : "", earlier,
              other->code.agent                      ? other->code.agent
              : agent                                ? "a kernel"
              : other->first != own->first           ? "another kernel"
              : then.group != v->wave->group->number ? "another workgroup"
                                                     : "another wave");
}

// Another workgroup's store is seen only past the caches, and is sent only once it is waited for.
static bool is_ordered(const visit *v, const encounter *met, wj_ordered_kernel *other) {
    wj_moment then = moment_of(met->stamp);
    bool travels = met->was_write && then.group != v->wave->group->number;
    wj_knowledge known = knowledge_of(v->wave);
    return wj_order_holds(v->wave->group->kernel,
                          travels && v->access->action == WJ_READS ? known.fresh : known.horizon,
                          then, travels, other);
}

static void examine(visit *v, const encounter *met, wj_stamp *writer) {
    wj_race_action action = v->access->action;
    wj_ordered_kernel other;
    // The wave that was the last to add to a counter sees the others' additions too.
    if (action == WJ_READS && met->stamp & WJ_STAMP_UPDATE &&
        wj_synchronises(&v->wave->group->kernel->code, v->access->pc, v->in_lds))
        acquire(v->wave, v->access->pc);
    if (v->reported || !wj_is_open(v->by, met->stamp) || !(met->stamp & met->bytes) ||
        (met->stamp & WJ_STAMP_UPDATE && action == WJ_UPDATES))
        return;
    if (wj_synchronises(&v->wave->group->kernel->code, v->access->pc, v->in_lds)) {
        if (action != WJ_WRITES) {
            take_as_flag(v->wave, v->by, writer);
            acquire(v->wave, v->access->pc);
        }
        return;
    }
    if (met->stamp & WJ_STAMP_FLAG || is_ordered(v, met, &other) ||
        (met->was_write && action == WJ_WRITES && writes_what_is_there(v, met)))
        return;
    uint64_t pc = other.entry + (uint64_t)(int32_t)(met->site - (uint32_t)other.entry);
    if (!wj_synchronises(&other.code, pc, v->in_lds) && met->host - ignored >= ignored_bytes)
        report(v, met, &other, pc);
}

// Of two readers that nothing orders, the first stays, because it is the less likely to write next.
static bool keeps_reader(const visit *v, const encounter *reader) {
    wj_ordered_kernel other;
    return wj_is_open(v->by, reader->stamp) &&
           (reader->stamp >= v->by.kernel || !is_ordered(v, reader, &other));
}

// An atomic must not hide the write that cleared its counter, so that takes the reader's place.
static bool is_plain_and_recent(const visit *v, wj_stamp writer) {
    return writer - v->by.live < v->by.live_range && !(writer & (WJ_STAMP_UPDATE | WJ_STAMP_FLAG));
}

static void visit_dword(visit *v, wj_run_of_lanes run, wj_line line, uintptr_t host) {
    wj_race_action action = v->access->action;
    wj_line_cells *writers = wj_cells_of(line, WJ_WRITER), *readers = wj_cells_of(line, WJ_READER);
    unsigned i = host / 4 % WJ_LINE_DWORDS;
    unsigned bytes = wj_bytes_in_dword(run, host);
    encounter writer = {host, bytes, run, writers->stamps[i], writers->sites[i], true};
    encounter reader = {host, bytes, run, readers->stamps[i], readers->sites[i], false};
    if (action == WJ_EXCHANGES) {
        take_as_flag(v->wave, v->by, &writers->stamps[i]); // That store may have released a lock.
        writers->stamps[i] = v->by.mine | WJ_STAMP_FLAG | WJ_STAMP_BYTES;
        return;
    }
    examine(v, &writer, &writers->stamps[i]);
    if (action != WJ_READS) {
        examine(v, &reader, &writers->stamps[i]);
        if (action == WJ_UPDATES && is_plain_and_recent(v, writer.stamp)) {
            readers->sites[i] = writer.site;
            readers->stamps[i] = writer.stamp;
        }
        writers->sites[i] = (uint32_t)v->access->pc;
        writers->stamps[i] = wj_with_bytes(v->by.mine, writer.stamp, bytes);
    } else if (keeps_reader(v, &reader)) {
        if (v->wave->group->last_readers)
            wj_note_reader(v->wave->group,
                           (wj_last_reader){host - 4 * i, (uint64_t)bytes << 4 * i,
                                            v->by.mine | WJ_STAMP_BYTES, (uint32_t)v->access->pc});
    } else {
        readers->sites[i] = (uint32_t)v->access->pc;
        readers->stamps[i] = wj_with_bytes(v->by.mine, reader.stamp, bytes);
    }
}

static void visit_run(visit *v, wj_run_of_lanes run) {
    for (uintptr_t host = run.host & ~(uintptr_t)3; host < run.host + run.bytes; host += 4) {
        wj_line line = wj_line_at(v->wave->group, v->in_lds, host);
        if (v->access->action == WJ_WRITES) // Memory that has gone must fault with no lock held.
            (void)*(const volatile uint8_t *)host;
        wj_lock_line(line.summary, v->in_lds);
        visit_dword(v, run, line, host);
        wj_unlock_line(line.summary, v->in_lds);
    }
}

// Says whether there are any.
static bool meet_last_readers(visit *v, wj_run_of_lanes run) {
    bool has_met = false;
    for (uintptr_t line = run.host / WJ_LINE_BYTES * WJ_LINE_BYTES; line < run.host + run.bytes;
         line += WJ_LINE_BYTES) {
        uint64_t bytes = wj_bytes_in_line(run, line);
        const wj_last_reader *last = wj_last_reader_of(v->wave->group, line);
        // As in LDS, an earlier workgroup's entries mean nothing.
        if (last->line != line || !(last->bytes & bytes) ||
            !wj_is_open(wj_yardstick_of(v->wave, true), last->stamp))
            continue;
        bytes &= last->bytes;
        unsigned first = (unsigned)__builtin_ctzll(bytes) & ~3U;
        encounter met = {
            line + first, bytes >> first & WJ_STAMP_BYTES, run, last->stamp, last->site, false};
        examine(v, &met, &(wj_stamp){0});
        has_met = true;
    }
    return has_met;
}

// Says whether it has met nobody.
static bool visit_lanes(wj_race_wave *wave, const wj_race_access *access, bool in_lds) {
    const wj_targets *targets = access->targets;
    wj_lines lines;
    if (!in_lds)
        wj_find_lines(targets, &lines);
    if (!in_lds)
        wj_announce_stamps(wave->group, &lines);
    bool is_alone = access->action != WJ_EXCHANGES &&
                    wj_stamp_at_a_glance(wave, access, in_lds ? NULL : &lines);
    bool has_readers = access->action == WJ_WRITES && wave->group->has_last_readers;
    if (is_alone && !has_readers)
        return true;
    visit v = {wave, access, in_lds, wj_yardstick_of(wave, in_lds), false};
    v.by.mine |= access->action == WJ_UPDATES ? WJ_STAMP_UPDATE : 0;
    uint64_t all = wj_distinct_lanes(targets, in_lds ? targets->lds : targets->global);
    for (uint64_t lanes = all; !is_alone && lanes;)
        visit_run(&v, wj_take_run(targets, &lanes));
    for (uint64_t lanes = all; has_readers && !v.reported && lanes;)
        is_alone &= !meet_last_readers(&v, wj_take_run(targets, &lanes));
    return is_alone;
}

// The host may see an atomic or a flag in its own memory, or any store there that follows a fence.
static void tell_host(wj_race_wave *wave, const wj_race_access *access) {
    const wj_kernel_code *code = &wave->group->kernel->code;
    const wj_targets *targets = access->targets;
    if (code->agent ||
        !wj_is_fine_grained(code->memory, targets->host[__builtin_ctzll(targets->global)]) ||
        (access->action == WJ_WRITES && !wave->group->has_fenced &&
         !wj_raises_flag(code, access->pc)))
        return;
    tick(wave->group);
    wj_race_arrive(wave);
    wj_host_learns(&(wj_past){.acquired = wj_time_now()});
}

bool wj_race_check(wj_race_wave *wave, const wj_race_access *access) {
    wj_race_group *group = wave->group;
    bool is_atomic = access->action >= WJ_UPDATES, has_data = wave->has_data;
    if (group->clock >= LAST_CLOCK)
        return false;
    if (is_atomic)
        wj_race_arrive(wave);
    bool is_alone = !access->targets->lds || visit_lanes(wave, access, true);
    bool is_logged = access->action == WJ_READS && !access->is_direct && access->targets->global &&
                     wj_read_unwritten(wave, access);
    if (access->targets->global && !is_logged)
        is_alone &= visit_lanes(wave, access, false);
    wj_race_note_access(wave);
    if (is_atomic && has_data) // What follows is not released yet.
        tick(group);
    wave->has_data = !is_atomic;
    if (access->action != WJ_READS && access->targets->global)
        tell_host(wave, access);
    return is_alone;
}

void wj_race_catch_up(wj_race_wave *wave, const wj_race_access *access, uint32_t clock) {
    uint32_t now = wave->group->clock;
    const wj_calls *calls = wave->calls; // They too are of now.
    wave->group->clock = clock;
    wave->calls = NULL;
    if (clock < LAST_CLOCK)
        visit_lanes(wave, access, true);
    wave->calls = calls;
    wave->group->clock = now;
}

bool wj_race_check_directly(wj_race_group *group, uint64_t pc, const wj_direct_read *read,
                            wj_makers makers) {
    return group->clock >= LAST_CLOCK || wj_read_unwritten_directly(group, pc, read, makers);
}

wj_ordered_kernel *wj_race_start_agent(const wj_work *work, wj_address_map *memory,
                                       const char *name) {
    wj_kernel_code code = {
        .memory = memory, .workgroups = {1, 1, 1}, .launched_by = work->stack, .agent = name};
    return wj_race_start_kernel(&code, 0, 1, work);
}

void wj_race_sweep(wj_ordered_kernel *agent, uintptr_t host, uint64_t size, bool write,
                   const uint8_t *data) {
    enum { PIECE = 1024 };
    wj_knowledge known = {agent->work.past.acquired, agent->work.past.acquired};
    wj_race_group group = {agent, agent->first, .known = known, .pooled = known};
    wj_race_wave wave = {.group = &group};
    wj_targets targets = {.global = 1};
    for (uint64_t done = 0; done < size; done += targets.bytes) {
        targets.host[0] = host + done;
        targets.bytes = (unsigned)WJ_MIN(size - done, PIECE - targets.host[0] % PIECE);
        wj_race_check(&wave, &(wj_race_access){write ? WJ_WRITES : WJ_READS, .targets = &targets,
                                               .bytes = data ? data + done : NULL});
    }
}
