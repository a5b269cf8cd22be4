// Copies a lifted block node by node, for a pass that adds nodes of its own in between.
#pragma once

#include "ir/builder.h"

typedef struct {
    const wj_block *block;
    wj_builder *ir;
    wj_value *copies; // By the original's values.
    wj_value exec;    // As the block begins.
    bool in_bracket;
} wj_copier;

wj_copier wj_copier_begin(const wj_block *block);
wj_block wj_copier_finish(wj_copier *copier);

// The node with the copies of its arguments.
wj_node wj_renamed(const wj_copier *copier, wj_value original);
void wj_copy_node(wj_copier *copier, wj_value original);
