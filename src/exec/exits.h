// The exits of a block that are faults.
#pragma once

#include "exec/launch.h"
#include "ir/ir.h"

// For an exit from WJ_EXIT_HALT on.
static inline wj_fault_kind wj_fault_of_exit(wj_exit_kind kind) {
    static const wj_fault_kind kinds[] = {
        [WJ_EXIT_HALT] = WJ_FAULT_HALT,       [WJ_EXIT_TRAP] = WJ_FAULT_TRAP,
        [WJ_EXIT_ILLEGAL] = WJ_FAULT_ILLEGAL, [WJ_EXIT_UNSUPPORTED] = WJ_FAULT_UNSUPPORTED,
        [WJ_EXIT_UNMAPPED] = WJ_FAULT_FETCH,
    };
    return kinds[kind];
}
