// The columns of a profile, and the table that --profile prints.
#pragma once

#include "util/json/json.h"

typedef struct {
    const char *heading;
    const char *count, *plus; // Members to add up. The second may be NULL.
    const char *share_of;     // If set, the sum is shown as a share of this one.
} wj_column;

enum { WJ_COLUMNS = 7, WJ_CELL_TEXT = 32 };
extern const wj_column wj_columns[WJ_COLUMNS];

// Of a kernel or a line. It is "-" where there was nothing to count.
void wj_format_cell(json_object *row, const wj_column *column, char text[WJ_CELL_TEXT]);
// 0 to 100.
double wj_percent(json_object *part, const char *part_key, json_object *whole, const char *key);

void wj_print_profile(json_object *report);
