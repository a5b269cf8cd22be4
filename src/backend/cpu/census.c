#include "backend/cpu/census.h"

#include "check/findings.h"
#include "util/util.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_GROUPS = 32 };

// Waves that stand at one place in one state. The first speaks for them.
typedef struct {
    wj_standing first;
    uint64_t count;
    bool addresses_differ;
} group;

struct wj_census {
    uint64_t workgroups, unlisted;
    unsigned count;
    group groups[MOST_GROUPS];
};

wj_census *wj_census_begin(void) {
    return wj_allocate(1, sizeof(wj_census));
}

static void add_wave(wj_census *census, wj_standing wave) {
    group *like = census->groups, *end = like + census->count;
    while (like < end && (like->first.pc != wave.pc || like->first.state != wave.state))
        like++;
    if (like == census->groups + MOST_GROUPS) {
        census->unlisted++;
        return;
    }
    census->count += like == end;
    like->addresses_differ |= like->count && like->first.address != wave.address;
    if (!like->count++ || wave.workgroup < like->first.workgroup)
        like->first = wave;
}

void wj_census_add(wj_census *census, const wj_workgroup *workgroup) {
    wj_standing waves[WJ_MAX_WAVES];
    unsigned count = wj_workgroup_survey(workgroup, waves);
    census->workgroups++;
    for (unsigned i = 0; i < count; i++)
        add_wave(census, waves[i]);
}

static char *describe(const group *waves) {
    const char *plural = waves->count == 1 ? "" : "s";
    wj_standing first = waves->first;
    if (first.state < WJ_POLLING)
        return wj_format("%" PRIu64 " wave%s %s", waves->count, plural,
                         first.state == WJ_AT_BARRIER ? "at a barrier" : "running");
    return wj_format("%" PRIu64 " wave%s polling %saddress 0x%" PRIx64 "%s", waves->count, plural,
                     first.state == WJ_POLLING_LDS ? "LDS " : "", first.address,
                     waves->addresses_differ ? " and others" : "");
}

void wj_census_report(wj_census *census, const wj_kernel *kernel, bool timed_out, uint64_t elapsed,
                      uint64_t waiting) {
    wj_side sides[MOST_GROUPS];
    wj_finding finding = {.kind = timed_out ? WJ_FINDING_TIMEOUT : WJ_FINDING_SNAPSHOT,
                          .sides = sides,
                          .side_count = census->count};
    for (unsigned i = 0; i < census->count; i++) {
        wj_standing first = census->groups[i].first;
        sides[i] = (wj_side){&wj_kernel_describe(kernel)->code,
                             first.pc,
                             describe(&census->groups[i]),
                             first.workgroup,
                             (int)first.wave,
                             WJ_NOBODY,
                             NULL};
        if (first.state == WJ_POLLING && !finding.is_global) {
            finding.is_global = true;
            finding.address = first.address;
        }
    }
    wj_report(&finding,
              "the kernel %s %.1f seconds, with %" PRIu64 " workgroups resident and %" PRIu64
              " yet to start%s",
              timed_out ? "was stopped after" : "has run for", (double)elapsed / 1e9,
              census->workgroups, waiting, census->unlisted ? "; not all waves are listed" : "");
    for (unsigned i = 0; i < census->count; i++)
        free((char *)sides[i].action);
    free(census);
}
