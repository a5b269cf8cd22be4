#include "backend/cpu/jit/budget.h"

#include "util/util.h"

enum { // In nanoseconds.
    START_COST = 15000000,
    UNIT_COST = 1500000,
    INSTRUCTION_COST = 350000,
    // What LLVM saves on an instruction of quick code, in this run and in later ones.
    INSTRUCTION_GAIN = 2,
    // Code that is only lukewarm leaves this much for whatever becomes hot.
    RESERVE = 100000000,
    // How long a core that was seen idle is taken to stay so.
    SPARE_TIME = 150000000,
};

enum { SHARE_PERCENT = 7, MOST_FALSE_ALARMS = 5 };

uint64_t wj_compile_cost(uint32_t instructions) {
    return UNIT_COST + (uint64_t)instructions * INSTRUCTION_COST;
}

// The cores that this process left unused, which a CPU quota may make fewer than look idle.
static double unused_cores(const wj_budget *budget, wj_usage from, wj_usage to) {
    return budget->cores -
           (double)(to.cpu_time - from.cpu_time) / (double)WJ_MAX(to.time - from.time, 1);
}

void wj_budget_observe(wj_budget *budget, wj_usage now) {
    wj_usage start = budget->window_start;
    uint64_t length = now.time - start.time;
    if (length < WJ_BUDGET_WINDOW)
        return;
    budget->window_start = now;
    if (length > SPARE_TIME) { // It says little about the present.
        budget->idle_windows = 0;
        return;
    }
    bool idle = now.idle_time >= start.idle_time + length * 3 / 4 &&
                unused_cores(budget, start, now) >= 0.75;
    budget->idle_windows = idle ? budget->idle_windows + 1 : 0;
    budget->spare_until =
        budget->idle_windows >= 1U << budget->false_alarms ? now.time + SPARE_TIME : 0;
}

// Code that has already lost what compiling costs is likely to lose as much again. The share for
// other code is of CPU time rather than of wall time on every core, which is the same for a process
// that fills the machine, and does not multiply when several share it.
bool wj_budget_allows(const wj_budget *budget, wj_usage now, uint32_t instructions, uint64_t ran) {
    uint64_t earned = now.cpu_time / 100 * SHARE_PERCENT, lost = ran * INSTRUCTION_GAIN;
    uint64_t cost = wj_compile_cost(instructions) + (budget->compiler_started ? 0 : START_COST);
    return now.time < budget->spare_until || lost >= cost ||
           budget->spent + cost + (lost >= cost / 4 ? 0 : RESERVE) <= earned;
}

void wj_budget_charge(wj_budget *budget, wj_usage before, wj_usage after, uint64_t cpu_time,
                      uint64_t wait_time) {
    bool on_spare_core = before.time < budget->spare_until;
    bool crowded = wait_time > cpu_time / 4 || unused_cores(budget, before, after) < 0.75;
    budget->compiler_started = true;
    budget->window_start = after;
    if (on_spare_core && !crowded) {
        budget->false_alarms = 0;
        return;
    }
    budget->spent += cpu_time;
    if (on_spare_core) {
        budget->false_alarms = WJ_MIN(budget->false_alarms + 1, MOST_FALSE_ALARMS);
        budget->idle_windows = 0;
        budget->spare_until = 0;
    }
}
