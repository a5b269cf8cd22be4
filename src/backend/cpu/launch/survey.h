// Says where a wave stands, for the report of a kernel that hangs.
#pragma once

#include "backend/cpu/engine/engine.h"
#include "exec/wave.h"

wj_standing wj_survey_wave(const wj_wave *wave, bool at_barrier);

// Completes the fault that a wave has raised.
void wj_describe_fault(const wj_wave *wave, wj_fault *fault);
