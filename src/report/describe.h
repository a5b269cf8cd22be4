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
