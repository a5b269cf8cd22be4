#include "base/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool wj_parse_count(const char *text, uint32_t limit, uint32_t *count) {
    char *end = NULL;
    unsigned long long value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || value < 1 || value > limit)
        return false;
    *count = (uint32_t)value;
    return true;
}

bool wj_parse_switch(const char *text) {
    return text && *text && strcmp(text, "0") != 0;
}
