// What a client's GPUs are doing, in memory that the daemon reads for `wavejit status`. One thread
// at a time writes it, and never waits for a reader.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { WJ_LISTED_KERNELS = 32 };

// A launch, as the client reports it.
typedef struct {
    uint64_t queue;
    uint64_t start; // wj_now().
    uint64_t end;   // 0 while it runs.
    uint32_t gpu;
    uint32_t grid[3];
    uint32_t workgroup[3];
    uint32_t vgprs;
    uint32_t sgprs;
    uint32_t lds_bytes;
    uint32_t private_bytes;
    char name[1980]; // Mangled, and cut to fit.
} wj_kernel_report;

typedef struct {
    _Atomic uint64_t launches;
    _Atomic uint64_t starts[WJ_LISTED_KERNELS]; // Of the reports below, or 0 for a free one.
    wj_kernel_report running[WJ_LISTED_KERNELS];
} wj_activity;

void wj_activity_clear(wj_activity *activity);

// A kernel beyond the first WJ_LISTED_KERNELS is counted, but not listed.
void wj_activity_begin(wj_activity *activity, const wj_kernel_report *kernel);
void wj_activity_end(wj_activity *activity, uint64_t queue, uint64_t start);

// Returns false if that place is free, or changed meanwhile.
bool wj_activity_read(const wj_activity *activity, unsigned place, wj_kernel_report *kernel);
