// Findings in SARIF 2.1.0, which code-scanning services read.
#pragma once

#include "util/json/json.h"

json_object *wj_sarif_of(json_object *report);
