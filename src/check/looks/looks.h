// What --print-at and --watch share.
#pragma once

#include "check/records.h"

bool wj_is_chosen_item(const uint32_t item[3]);

// Counts one more showing of a line or a watch, by its index in the journal's header. Says false
// once there have been enough.
bool wj_may_show(unsigned look);
bool wj_has_shown_enough(unsigned look);
