// How much compiling a process can afford. docs/compiling.md gives the policy. Times are in
// nanoseconds. This does no measuring of its own, and the caller serialises its calls.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Running totals.
typedef struct {
    uint64_t time;
    uint64_t cpu_time;  // Of this process.
    uint64_t idle_time; // Of the cores that it may run on.
} wj_usage;

typedef struct {
    unsigned cores;
    uint64_t spent;
    bool compiler_started;
    wj_usage window_start;
    unsigned idle_windows; // In a row.
    unsigned false_alarms; // Times in a row that a spare core did not stay spare.
    uint64_t spare_until;
} wj_budget;

// Idle time is judged over windows this long, two ticks of the kernel's count of it.
#define WJ_BUDGET_WINDOW UINT64_C(20000000)

// What compiling is expected to cost.
uint64_t wj_compile_cost(uint32_t instructions);

// Call it now and then while code waits, and not during a compile.
void wj_budget_observe(wj_budget *budget, wj_usage now);

// `ran` counts the instructions that its quick code has run.
bool wj_budget_allows(const wj_budget *budget, wj_usage now, uint32_t instructions, uint64_t ran);

// Accounts for a compile that took `cpu_time`, and waited `wait_time` for a core.
void wj_budget_charge(wj_budget *budget, wj_usage before, wj_usage after, uint64_t cpu_time,
                      uint64_t wait_time);
