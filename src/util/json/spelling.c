#include "util/json/spelling.h"

#include "util/log.h"
#include "util/util.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_KEY = 64, SHORT_KEY = 6 };

// Letters that must be added, dropped, changed or swapped. Case does not count.
static unsigned distance(const char *a, const char *b) {
    unsigned cost[LONGEST_KEY + 1][LONGEST_KEY + 1];
    size_t rows = strnlen(a, LONGEST_KEY), columns = strnlen(b, LONGEST_KEY);
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            unsigned least = (unsigned)(i + j);
            if (i && j)
                least = WJ_MIN(WJ_MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = WJ_MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    }
    return cost[rows][columns];
}

static const char *nearest(const char *key, json_object *known) {
    const char *best = NULL;
    unsigned bound = strlen(key) <= SHORT_KEY ? 2 : 3;
    json_object_iter each;
    json_object_object_foreachC(known, each) {
        unsigned apart = distance(key, each.key);
        if (apart < bound) {
            bound = apart;
            best = each.key;
        }
    }
    return best;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as `known`.
void wj_json_check_spelling(const wj_json_place *place, json_object *known) {
    if (!place->object || !json_object_is_type(known, json_type_object))
        return;
    json_object_iter each;
    json_object_object_foreachC(place->object, each) {
        json_object *inner_known;
        wj_json_place inner;
        if (!json_object_object_get_ex(known, each.key, &inner_known)) {
            const char *meant = nearest(each.key, known);
            if (meant)
                wj_log("%s: %s%s is ignored; did you mean %s?", place->file, place->path, each.key,
                       meant);
        } else if (json_object_is_type(each.val, json_type_object) &&
                   wj_json_enter(place, each.key, &inner)) {
            wj_json_check_spelling(&inner, inner_known);
        }
    }
}
