// Unknown keys are ignored, so one that is nearly a known key deserves a warning.
#pragma once

#include "util/json/json.h"

// `known` is a document with every key that is read.
void wj_json_check_spelling(const wj_json_place *place, json_object *known);
