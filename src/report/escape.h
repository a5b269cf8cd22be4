// Names and paths come from the program, and may hold anything.
#pragma once

#include "util/json/json.h"

#include <stdio.h>

typedef enum {
    WJ_FOR_JSON,     // Bytes that are not UTF-8 become \xNN.
    WJ_FOR_TERMINAL, // So do control characters, and those that change the direction of text.
    WJ_FOR_HTML,     // Likewise, and markup becomes entities.
    WJ_FOR_URI,
} wj_medium;

void wj_put_escaped(FILE *file, const char *text, wj_medium medium);
// Free it.
char *wj_escaped(const char *text, wj_medium medium);

// Like wj_json_add_text, but adds nothing for NULL.
void wj_add_name(json_object *parent, const char *key, const char *name);
