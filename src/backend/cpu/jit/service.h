// Turns requests into executable code, from the disk cache, the quick tier or LLVM. There is one
// service in a process, and any thread may call it.
#pragma once

#include "backend/cpu/jit/background.h"
#include "backend/cpu/jit/order.h"
#include "protocol/blob.h"

// Gives cached code, or else quick code, which LLVM replaces when its demand justifies that.
void wj_service_order(wj_order *order, wj_request request);

// Returns when the code is ready. Ends the process with the cause if it cannot be made.
void wj_service_order_now(wj_order *order, wj_request request);

// The next two are only for a process in which this holds.
bool wj_service_can_recall(void);
// Keeps bytes from malloc in the disk cache, for later processes of this build, and frees them.
void wj_service_remember(wj_key key, wj_blob blob);
// The caller frees the bytes.
bool wj_service_recall(wj_key key, wj_blob *blob);

// Frees the code, or forgets the request. No thread may run the code any more.
void wj_service_cancel(wj_order *order);

typedef enum {
    WJ_UNIT_QUICK,
    WJ_UNIT_COMPILED,
    WJ_UNIT_CACHED,
    WJ_UNIT_RECALLED, // And then quick or cached.
    WJ_UNIT_FAILED,
    WJ_UNIT_FATES
} wj_unit_fate;

// For --stats.
extern struct wj_service_totals {
    _Atomic uint64_t units[WJ_UNIT_FATES], instructions[WJ_UNIT_FATES];
    _Atomic uint64_t compile_time;
} wj_service_totals;
