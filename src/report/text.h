// Findings as people read them. Standard error gets colour if it is a terminal.
#pragma once

#include "util/json/json.h"

#include <stdio.h>

void wj_print_finding(json_object *finding);
void wj_print_summary(json_object *report);

// Writes a line for each frame of a place, with a line feed and `indent` before it.
void wj_put_frames(FILE *file, json_object *place, const char *indent);
void wj_put_variables(FILE *file, json_object *place, const char *indent);

// The place that a finding is mainly about, or NULL.
json_object *wj_main_place(json_object *finding);
