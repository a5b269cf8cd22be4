// Not fnmatch, because C++ names are full of brackets.
#include "util/pattern.h"

#include <string.h>

static bool matches(const char *pattern, const char *end, const char *text) {
    bool from_start = pattern < end && *pattern == '^';
    pattern += from_start;
    bool to_end = pattern < end && end[-1] == '$';
    end -= to_end;
    // Where to try again, one character further on, after a mismatch.
    const char *retry_pattern = from_start ? NULL : pattern, *retry_text = text;
    for (;;) {
        if (pattern < end && *pattern == '*') {
            retry_pattern = ++pattern;
            retry_text = text;
        } else if (pattern == end && (!to_end || !*text)) {
            return true;
        } else if (pattern < end && *text && *pattern == *text) {
            pattern++;
            text++;
        } else if (retry_pattern && *retry_text) {
            pattern = retry_pattern;
            text = ++retry_text;
        } else {
            return false;
        }
    }
}

bool wj_matches(const char *pattern, const char *text) {
    return matches(pattern, pattern + strlen(pattern), text);
}

bool wj_matches_any(const char *patterns, const char *text) {
    for (const char *end; (end = strchr(patterns, '\n')); patterns = end + 1)
        if (matches(patterns, end, text))
            return true;
    return false;
}
