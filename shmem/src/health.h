// Whether calls can be made, and the thread that finds out while the program makes none.
#pragma once
#include <stdbool.h>

// Each call starts with one of these. The second also fails on a broken job or a kernel's mistake.
// A blocking collective call must still attend its meeting then, or the PEs would be out of step.
bool wj_is_started(const char *call);
bool wj_enter(const char *call);

// Calls are allowed between these two.
bool wj_watch(const char *call);
void wj_unwatch(void);
