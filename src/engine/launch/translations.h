// What a launch needs of its engine.
#pragma once

#include "engine/kernel.h"

// The engine's translations, retained, and dropped first if they are stale.
wj_code *wj_engine_code(wj_engine *engine, unsigned watches);
