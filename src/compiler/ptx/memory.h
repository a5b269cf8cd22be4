// Loads, stores and atomics. One that `releases` follows a wait for earlier accesses.
#pragma once

#include "compiler/ptx/emitter.h"

void wj_ptx_transfer(wj_ptx_emitter *e, const wj_node *node, bool releases, wj_ptx_slot *result);
void wj_ptx_atomic(wj_ptx_emitter *e, const wj_node *node, bool releases, wj_ptx_slot *result);
