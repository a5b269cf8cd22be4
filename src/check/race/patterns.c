#include "check/race/patterns.h"

#include "exec/step.h"
#include "util/util.h"

// With all lanes active, only the first of each run needs an address, and repeats are left out.
static uint64_t find_runs(const wj_direct_read *read, unsigned lane_bits, wj_targets *targets) {
    unsigned bit = 0;
    while (bit < lane_bits && read->steps[bit] == (int32_t)targets->bytes << bit)
        bit++;
    uint64_t starts = 1, lanes = wj_low_bits(1U << bit);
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
    targets->joined = targets->repeated = 0;
    for (unsigned lane = 1; lane < count; lane++) {
        host[lane] = host[lane & (lane - 1)] + (uint64_t)read->steps[__builtin_ctz(lane)];
        targets->joined |= (uint64_t)(host[lane] - host[lane - 1] == targets->bytes) << lane;
        targets->repeated |= (uint64_t)(host[lane] == host[lane - 1]) << lane;
    }
    return read->lanes;
}

void wj_find_direct_targets(const wj_direct_read *read, wj_makers makers, unsigned wave,
                            bool in_lds, wj_targets *targets) {
    unsigned count = WJ_MAX_LANES - (unsigned)__builtin_clzll(read->lanes);
    bool is_power_of_two = read->lanes == wj_low_bits(count) && !(count & (count - 1));
    targets->bytes = makers.bytes;
    targets->host[0] = read->host + (uint64_t)read->base;
    WJ_FOR_LANES (bit, wave * makers.wave_lanes)
        targets->host[0] += (uint64_t)read->steps[bit];
    uint64_t lanes = is_power_of_two ? find_runs(read, (unsigned)__builtin_ctz(count), targets)
                                     : find_lanes(read, count, targets);
    targets->lds = in_lds ? lanes : 0;
    targets->global = lanes & ~targets->lds;
}

bool wj_only_repeats(const wj_direct_read *read, wj_makers makers, unsigned wave) {
    unsigned repeats = 0;
    for (int bit = 1; 2 * bit <= makers.end - makers.first; bit *= 2)
        repeats |=
            read->steps[__builtin_ctz((unsigned)bit * makers.wave_lanes)] ? 0 : (unsigned)bit;
    return wave & repeats && (wave | repeats) < makers.end && ~wave & repeats;
}
