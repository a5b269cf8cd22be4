// A finding in the form that docs/checkers.md gives for JSON. Every other format is made from that.
#pragma once

#include "report/journals.h"
#include "util/json/json.h"

typedef struct {
    const char *id, *check, *description;
} wj_kind_facts;

extern const wj_kind_facts wj_finding_kinds[WJ_FINDING_KIND_COUNT];

// It has no count yet.
json_object *wj_describe_finding(const wj_journal *journal, const wj_finding_record *record);

// Adds "frames" and "source", as far as they are known.
void wj_add_frames(json_object *place, const wj_location *location);

// Whether a place's "source" is a line that is not installed.
bool wj_has_users_line(json_object *place);
// The innermost such place of a side's launch, or NULL.
json_object *wj_users_launch(json_object *side);
// One by which HIP or ROCr copies or fills. NULL counts, since a copy engine has no kernel.
bool wj_is_runtime_kernel(const char *name);
