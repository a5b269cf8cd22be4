// The SDMA packets that are accepted, and their fields.
#pragma once

#include "gpu/packet_layout.h"

typedef enum {
    WJ_SDMA_NOP,
    WJ_SDMA_COPY,
    WJ_SDMA_BROADCAST,
    WJ_SDMA_RECTANGLE,
    WJ_SDMA_SWAP,
    WJ_SDMA_WRITE,
    WJ_SDMA_FENCE,
    WJ_SDMA_TRAP,
    WJ_SDMA_POLL,
    WJ_SDMA_ATOMIC,
    WJ_SDMA_FILL,
    WJ_SDMA_LOCAL_TIMESTAMP,
    WJ_SDMA_GLOBAL_TIMESTAMP,
    WJ_SDMA_CACHE_CONTROL,
    WJ_SDMA_KINDS,
} wj_sdma_kind;

extern const wj_packet_layout wj_sdma_layouts[WJ_SDMA_KINDS];
