#include "backend/cpu/watch/direct_reads.h"

#include "backend/cpu/watch/divergence.h"

enum { PACKET_BYTES = 64, MOST_WAITING = 2048 };

// With all lanes active, only the first of each run needs an address, and repeats are left out.
static uint64_t find_runs(const wj_direct_read *read, unsigned lane_bits, wj_targets *targets) {
    unsigned bit = 0;
    while (bit < lane_bits && read->steps[bit] == (int32_t)targets->bytes << bit)
        bit++;
    uint64_t starts = 1, lanes = wj_low_bits(1U << bit);
    targets->host[0] = read->host + (uint64_t)read->base;
    for (; bit < lane_bits; bit++) {
        WJ_FOR_LANES (lane, read->steps[bit] ? starts : 0)
            targets->host[lane + (1 << bit)] = targets->host[lane] + (uint64_t)read->steps[bit];
        starts |= read->steps[bit] ? starts << (1U << bit) : 0;
        lanes |= read->steps[bit] ? lanes << (1U << bit) : 0;
    }
    targets->joined = ~starts;
    targets->repeated = 0;
    return lanes;
}

static uint64_t find_lanes(const wj_direct_read *read, unsigned count, wj_targets *targets) {
    uintptr_t *host = targets->host;
    host[0] = read->host + (uint64_t)read->base;
    targets->joined = targets->repeated = 0;
    for (unsigned lane = 1; lane < count; lane++) {
        host[lane] = host[lane & (lane - 1)] + (uint64_t)read->steps[__builtin_ctz(lane)];
        targets->joined |= (uint64_t)(host[lane] - host[lane - 1] == targets->bytes) << lane;
        targets->repeated |= (uint64_t)(host[lane] == host[lane - 1]) << lane;
    }
    return read->lanes;
}

// Every wave reads these, and none may write them.
static bool is_launch_data(const wj_kernel *kernel, uintptr_t host) {
    return host - kernel->host_arguments < kernel->setup.argument_bytes ||
           host - kernel->host_packet < PACKET_BYTES;
}

static void check(wj_race_wave *wave, const wj_direct_read *read, uint64_t pc, bool in_lds,
                  wj_targets *targets) {
    unsigned count = WJ_MAX_LANES - (unsigned)__builtin_clzll(read->lanes);
    bool is_power_of_two = read->lanes == wj_low_bits(count) && !(count & (count - 1));
    uint64_t lanes = is_power_of_two ? find_runs(read, (unsigned)__builtin_ctz(count), targets)
                                     : find_lanes(read, count, targets);
    targets->lds = in_lds ? lanes : 0;
    targets->global = lanes & ~targets->lds;
    wj_race_check(wave, &(wj_race_access){.action = WJ_READS, .pc = pc, .targets = targets});
}

static void check_waiting(wj_waiting_reads *waiting) {
    wj_targets targets;
    for (const wj_waiting_read *at = waiting->reads; at < waiting->reads + waiting->count; at++) {
        targets.bytes = at->bytes;
        check(at->wave, &at->read, at->pc, true, &targets);
    }
    waiting->count = 0;
}

static void put_off(wj_waiting_reads *waiting, wj_waiting_read read) {
    if (!waiting->reads)
        waiting->reads = wj_allocate(MOST_WAITING, sizeof *waiting->reads);
    if (waiting->count == MOST_WAITING)
        check_waiting(waiting);
    waiting->reads[waiting->count++] = read;
}

void wj_watch_direct_read(wj_wave *wave, const wj_step *step) {
    const wj_direct_read *read = wj_at(wave, step->arg[1]);
    wj_wave_watch *watch = wave->watch;
    wj_waiting_reads *waiting = &watch->group->waiting;
    bool in_lds = step->probe.kind == WJ_PROBE_LDS_READ;
    uint64_t pc = wj_pc_of(wave, step);
    if (!read->lanes || is_launch_data(wave->kernel, read->host))
        return;
    if (!step->probe.is_scalar)
        wj_watch_access(wave, pc, false);
    if (in_lds && !waiting->is_written && !waiting->has_atomics) {
        put_off(waiting, (wj_waiting_read){*read, &watch->race, pc, step->probe.bytes});
        return;
    }
    watch->targets->bytes = step->probe.bytes;
    check(&watch->race, read, pc, in_lds, watch->targets);
}

void wj_before_writing(wj_wave *wave, bool in_lds, bool is_atomic) {
    wj_waiting_reads *waiting = &wave->watch->group->waiting;
    if (waiting->count)
        check_waiting(waiting);
    waiting->is_written |= in_lds;
    waiting->has_atomics |= in_lds && is_atomic;
}
