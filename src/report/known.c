#include "report/known.h"

#include "check/records.h"
#include "util/pattern.h"
#include "util/util.h"

// docs/findings.md has the evidence for each.
static const wj_known_finding known[] = {
    {"Tensile", "it clears registers by reading far past LDS, where hardware gives zero",
     "lds-overrun\n", .kernels = "^Cijk_\n^Custom_Cijk_\n", .action = "^" WJ_FAR_READ "\n"},
};

static bool member_matches(json_object *object, const char *key, const char *patterns) {
    return !patterns ||
           (wj_json_text(object, key) && wj_matches_any(patterns, wj_json_text(object, key)));
}

static bool side_matches(json_object *side, const wj_known_finding *entry) {
    json_object *frame = wj_json_element(side, "frames", 0);
    return member_matches(side, "kernel", entry->kernels) &&
           member_matches(side, "action", entry->action) &&
           member_matches(frame, "file", entry->files) &&
           member_matches(frame, "function", entry->functions);
}

const wj_known_finding *wj_known_finding_like(json_object *finding) {
    for (const wj_known_finding *entry = known; entry < known + WJ_COUNT(known); entry++) {
        bool matches =
            member_matches(finding, "kind", entry->kinds) && wj_json_element(finding, "sides", 0);
        WJ_FOR_ELEMENTS (side, finding, "sides")
            matches &= side_matches(side, entry);
        if (matches)
            return entry;
    }
    return NULL;
}
