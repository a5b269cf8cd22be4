// The copies of the state that a program's translation units keep for their kernels.
#pragma once
#include <stdbool.h>

// Fills in those that are new. A unit announces itself before HIP knows of it, so that has to wait
// for the next call of the library.
bool wj_states_publish(const char *call);
bool wj_states_withdraw(const char *call);
