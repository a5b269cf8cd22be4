// The profile as one HTML page, which has no scripts and loads nothing.
#pragma once

#include "util/json/json.h"

#include <stdio.h>

void wj_write_page(FILE *page, json_object *report, json_object *coverage);
