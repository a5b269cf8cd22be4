#include "util/parse.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

bool wj_parse_number(const char *text, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

bool wj_parse_count(const char *text, uint32_t limit, uint32_t *count) {
    uint64_t value;
    if (!wj_parse_number(text, &value) || value < 1 || value > limit)
        return false;
    *count = (uint32_t)value;
    return true;
}
