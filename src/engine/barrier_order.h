// Programs that lack a barrier often work on hardware, because its latencies order their waves.
// Waves here run one after another, so their order after a barrier has to stand in for that.
#pragma once

#include "engine/engine.h"

// Whether, from `pc` to the next barrier, some waves read LDS while the others pass on, load from
// memory and write LDS. That is how a reduction ends when its buffer is then used again. The
// readers are as a rule the first waves, and on hardware they finish during the load.
bool wj_first_waves_must_lead(const wj_engine_config *config, unsigned lanes, uint64_t pc);
