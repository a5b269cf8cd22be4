#include "ir/ir.h"

#include <stdlib.h>

const uint8_t wj_op_kinds[WJ_OP_COUNT] = {
#define X(name, kind) WJ_KIND_##kind,
    WJ_IR_OPS(X)
#undef X
};

const char *wj_op_name(wj_op op) {
    static const char *const names[WJ_OP_COUNT] = {
#define X(name, kind) #name,
        WJ_IR_OPS(X)
#undef X
    };
    return names[op];
}

enum {
    IN_LDS = 1 << WJ_SPACE_LDS,
    IN_MEMORY = 1 << WJ_SPACE_GLOBAL | 1 << WJ_SPACE_SCRATCH, // Scratch has a global address too.
    ANYWHERE = IN_LDS | IN_MEMORY,
};

static unsigned spaces_of(wj_access access) {
    if (access.flags & WJ_ACCESS_DIRECT || access.space == WJ_SPACE_LDS ||
        access.space == WJ_SPACE_SCRATCH)
        return 1U << access.space;
    return access.space == WJ_SPACE_FLAT ? ANYWHERE : IN_MEMORY;
}

// The race check must hear of a read after the writes that it sees, and after every wave has done
// what orders it.
static wj_footprint footprint_of_probe(wj_probe_kind kind) {
    switch (kind) {
    case WJ_PROBE_GLOBAL_READ: return (wj_footprint){.reads = 1U << WJ_SPACE_GLOBAL};
    case WJ_PROBE_LDS_READ: return (wj_footprint){.reads = IN_LDS};
    case WJ_PROBE_REFRESH:
    case WJ_PROBE_BARRIER: return (wj_footprint){.writes = ANYWHERE};
    default: return (wj_footprint){0};
    }
}

wj_footprint wj_footprint_of(const wj_node *node) {
    switch (node->op) {
    case WJ_OP_LOAD:
        if (!(node->access.flags & WJ_ACCESS_COHERENT))
            return (wj_footprint){.reads = spaces_of(node->access)};
        return (wj_footprint){.writes = ANYWHERE};
    case WJ_OP_STORE:
    case WJ_OP_ATOMIC: return (wj_footprint){.writes = spaces_of(node->access)};
    case WJ_OP_FENCE: return (wj_footprint){.writes = node->fence.is_wait ? 0 : ANYWHERE};
    case WJ_OP_PROBE: return footprint_of_probe(node->probe.kind);
    case WJ_OP_CLOCK:
    case WJ_OP_INTERRUPT:
    case WJ_OP_ARRIVALS:
    case WJ_OP_WAVE_SYNC: return (wj_footprint){.writes = ANYWHERE};
    default: return (wj_footprint){0};
    }
}

bool wj_starts_phase(wj_footprint *phase, const wj_node *node) {
    const unsigned between_waves = 1U << WJ_SPACE_GLOBAL | IN_LDS;
    wj_footprint own = wj_footprint_of(node);
    bool conflicts = ((own.writes & (phase->reads | phase->writes)) | (own.reads & phase->writes)) &
                     between_waves;
    *phase = conflicts ? own : (wj_footprint){phase->reads | own.reads, phase->writes | own.writes};
    return conflicts;
}

bool wj_can_stall(const wj_block *block) {
    for (const wj_node *node = block->nodes + 1; node < block->nodes + block->node_count; node++)
        if (wj_footprint_of(node).writes && node->op != WJ_OP_STORE && node->op != WJ_OP_PROBE)
            return true;
    return false;
}

void wj_block_free(wj_block *block) {
    free(block->nodes);
    free(block->tables);
    *block = (wj_block){0};
}
