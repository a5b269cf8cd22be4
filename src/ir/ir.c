#include "ir/ir.h"

#include <stdlib.h>

static const struct {
    const char *name;
    wj_op_kind kind;
} ops[WJ_OP_COUNT] = {
#define X(name, kind) {#name, WJ_KIND_##kind},
    WJ_IR_OPS(X)
#undef X
};

wj_op_kind wj_op_kind_of(wj_op op) {
    return ops[op].kind;
}

const char *wj_op_name(wj_op op) {
    return ops[op].name;
}

void wj_block_free(wj_block *block) {
    free(block->nodes);
    free(block->tables);
    *block = (wj_block){0};
}
