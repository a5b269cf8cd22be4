// The features of a target id. SRAM ECC belongs to the GPU. XNACK belongs to each process, which
// asks for it through ROCr.
#pragma once

#include "target/target_id.h"

// Ends the command if the GPU cannot have them.
void wj_check_features(const wj_target_id *id, const wj_device *model);

// Applies those that were asked for, or else the ECC that the program needs. It may be NULL.
void wj_settle_features(const wj_target_id *id, const char *program, wj_device *model);
