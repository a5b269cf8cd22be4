// Reads the files that users write.
#pragma once

// The text in UTF-8, without a byte-order mark, and with LF for each CR or CRLF. The file may also
// be UTF-16, with a mark. `what` names its kind in messages. A failure is logged, and gives NULL.
// Free it.
char *wj_read_text_file(const char *path, const char *what);
