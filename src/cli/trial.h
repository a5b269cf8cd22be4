// The part of `wavejit doctor` that runs as a program under wavejit.
#pragma once

#define WJ_TRIAL_ARGUMENT "--trial-for-doctor"

// Runs a kernel through the ROCr that the dynamic loader finds, and checks its result.
int wj_trial_command(char **arguments);
