#include "report/known.h"

#include "check/records.h"
#include "util/pattern.h"
#include "util/util.h"

// docs/findings.md has the evidence for each.
static const wj_known_finding known[] = {
    {"Tensile", "it clears registers by reading far past LDS, where hardware gives zero",
     "lds-overrun\n", .kernels = "^Cijk_\n^Custom_Cijk_\n", .action = "^" WJ_FAR_READ "\n"},
    {"Tensile", "it reads a matrix result one wait state sooner than the manual allows",
     "missing-wait-state\n", "need 19 wait states between them, and have 18$\n",
     .kernels = "^Cijk_\n"},
    {"rocFFT", "work-items with no part in a pass load past LDS, and drop what they get",
     "lds-overrun\n", .kernels = "^fft_rtc_\n", .action = "^read$\n",
     .launcher = "/librocfft.so\n"},
    {"rocSOLVER", "potf2 writes a root over the pivot while other waves may still read that",
     "lds-race\n", .kernels = "rocsolver::*potf2_kernel_small<\n",
     .launcher = "/librocsolver.so\n"},
    {"XLA", "its sort has barriers with no wait for the LDS accesses before them",
     "missing-waitcnt\n", "^LDS *must precede the barrier$\n", .kernels = "^sort\n",
     .launcher = "/xla_rocm_plugin.so\n"},
};

static bool member_matches(json_object *object, const char *key, const char *patterns) {
    return !patterns ||
           (wj_json_text(object, key) && wj_matches_any(patterns, wj_json_text(object, key)));
}

static bool side_matches(json_object *side, const wj_known_finding *entry) {
    json_object *frame = wj_json_element(side, "frames", 0);
    return !(entry->kernels && wj_json_element(side, "callers", 0)) &&
           member_matches(side, "kernel", entry->kernels) &&
           member_matches(wj_json_element(side, "launch", 0), "module", entry->launcher) &&
           member_matches(side, "action", entry->action) &&
           member_matches(frame, "file", entry->files) &&
           member_matches(frame, "function", entry->functions);
}

const wj_known_finding *wj_known_finding_like(json_object *finding) {
    for (const wj_known_finding *entry = known; entry < known + WJ_COUNT(known); entry++) {
        bool matches = member_matches(finding, "kind", entry->kinds) &&
                       member_matches(finding, "message", entry->message) &&
                       wj_json_element(finding, "sides", 0);
        WJ_FOR_ELEMENTS (side, finding, "sides")
            matches &= side_matches(side, entry);
        if (matches)
            return entry;
    }
    return NULL;
}
