// The PM4 packets that are accepted, and their fields.
#pragma once

#include "gpu/packet_layout.h"

typedef enum {
    WJ_PM4_NOP,
    WJ_PM4_SET_SH_REG,
    WJ_PM4_SET_UCONFIG_REG,
    WJ_PM4_DISPATCH_DIRECT,
    WJ_PM4_DISPATCH_INDIRECT,
    WJ_PM4_PRED_EXEC,
    WJ_PM4_WRITE_DATA,
    WJ_PM4_WAIT_REG_MEM,
    WJ_PM4_INDIRECT_BUFFER,
    WJ_PM4_EVENT_WRITE,
    WJ_PM4_RELEASE_MEM,
    WJ_PM4_SHORT_ACQUIRE_MEM,
    WJ_PM4_ACQUIRE_MEM,
    WJ_PM4_KINDS,
} wj_pm4_kind;

extern const wj_packet_layout wj_pm4_layouts[WJ_PM4_KINDS];
