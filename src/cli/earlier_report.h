// What becomes of a file that a report is about to replace. The name always holds the last run's
// report alone, as a script that reads it after each run expects. So what another run found, and
// this one did not, is first copied beside it. So is a file that is no report.
#pragma once

#include "util/json/json.h"

enum { WJ_REPORT_HEAD_BYTES = 64 };

// Whether a file that starts with this text is in one of the four formats.
bool wj_starts_report(const char *head);

// `fd` is the file, locked. `document` is the new JSON or SARIF, or NULL for another format. A file
// that `is_recent` was written while this run went on. Returns false, with a message, if it must
// not be replaced.
bool wj_keep_earlier_report(const char *path, int fd, json_object *document, bool is_recent);
