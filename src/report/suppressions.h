// Files of lines such as "race:my_kernel", which name findings that the user does not want.
#pragma once

#include "util/json/json.h"

typedef struct {
    struct wj_suppression *list;
    size_t count;
} wj_suppressions;

// Adds those of a file. A failure is logged, with the line and the cause.
bool wj_suppressions_read(wj_suppressions *suppressions, const char *path);

bool wj_is_suppressed(const wj_suppressions *suppressions, json_object *finding);

// Logs those that matched nothing although a finding of their kind was reported, as a mistyped one
// would.
void wj_name_idle_suppressions(const wj_suppressions *suppressions);
