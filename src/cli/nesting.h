// A run may be inside another, as when `wavejit --check all -- ctest` runs tests that start
// wavejit.
//
// A process has one journal, which goes to the innermost run that is watched. So that nothing goes
// unchecked, that run also looks for the bugs that the one around it does. They tell each other the
// rest through notes: empty files in their folders.
#pragma once

#include "cli/watching.h"

// Before a watched run starts.
void wj_take_over_from_outer_run(wj_run_settings *settings);
// As it ends. Says so if some processes went to a run inside it, and gives whether either run has
// found a bug.
bool wj_settle_with_other_runs(const char *folder, bool has_found);

// In the child that becomes the program.
void wj_ask_for_launch_note(const char *folder);
bool wj_has_launch_note(const char *folder);
