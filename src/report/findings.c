#include "report/findings.h"

#include "report/describe.h"
#include "report/text.h"
#include "util/pattern.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

// A record's count goes on rising after it has been read.
typedef struct wj_tally {
    const wj_finding_record *record;
    json_object *finding; // NULL if it is suppressed.
} tally;

static json_object *lines_of(json_object *place) {
    json_object *lines = wj_json_array();
    if (!wj_json_element(place, "frames", 0))
        wj_json_add_text(lines, NULL, wj_json_text(place, "symbol"));
    WJ_FOR_ELEMENTS (frame, place, "frames") {
        wj_json_add(lines, NULL, json_object_get(json_object_object_get(frame, "file")));
        wj_json_add_number(lines, NULL, wj_json_number(frame, "line"));
    }
    wj_json_add(lines, NULL, json_object_get(json_object_object_get(place, "kernel")));
    return lines;
}

static int by_text(const void *left, const void *right) {
    return strcmp(wj_json_quote(*(json_object *const *)left),
                  wj_json_quote(*(json_object *const *)right));
}

// Either side of a race may come first.
char *wj_finding_key(json_object *finding) {
    json_object *places = wj_json_array();
    WJ_FOR_ELEMENTS (side, finding, "sides")
        wj_json_add(places, NULL, lines_of(side));
    json_object_array_sort(places, by_text);
    if (!json_object_array_length(places))
        WJ_FOR_ELEMENTS (call, json_object_object_get(finding, "allocation"), "made")
            wj_json_add(places, NULL, lines_of(call));
    char *key = wj_format("%s%s", wj_json_text(finding, "kind"), wj_json_quote(places));
    json_object_put(places);
    return key;
}

// The init check follows every kernel, chosen or not.
static bool is_chosen(const wj_findings *findings, json_object *finding) {
    json_object *side = wj_json_element(finding, "sides", 0);
    const char *symbol = wj_json_text(side, "kernel_symbol");
    return !*findings->kernels || wj_matches_any(findings->kernels, wj_json_text(side, "kernel")) ||
           (symbol && wj_matches_any(findings->kernels, symbol));
}

static bool may_be_early_return(json_object *finding) {
    json_object *side = wj_json_element(finding, "sides", 1);
    const char *action = wj_json_text(side, "action");
    return action && strcmp(action, WJ_DESERTERS_WRITE) == 0 &&
           !wj_json_number(wj_json_element(side, "frames", 0), "line");
}

static json_object *first_like(wj_findings *findings, json_object *finding) {
    if (!findings->by_key)
        findings->by_key = wj_json_object();
    char *key = wj_finding_key(finding);
    json_object *first = json_object_object_get(findings->by_key, key);
    if (!first) {
        first = wj_json_add(findings->by_key, key, json_object_get(finding));
        wj_print_finding(finding);
    }
    free(key);
    return first;
}

static void take(wj_findings *findings, const wj_finding_record *record, json_object *finding) {
    if (record->kind == WJ_FINDING_SNAPSHOT) {
        wj_print_finding(finding);
        findings->snapshots++;
        return;
    }
    if (record->kind == WJ_FINDING_UNINITIALIZED && record->side_count &&
        !is_chosen(findings, finding))
        return;
    if (may_be_early_return(finding))
        return;
    findings->tallies = wj_reallocate(findings->tallies, findings->tally_count + 1, sizeof(tally));
    findings->tallies[findings->tally_count++] = (tally){
        record,
        wj_is_suppressed(findings->suppressions, finding) ? NULL : first_like(findings, finding)};
}

void wj_findings_collect(wj_findings *findings, const wj_journals *journals) {
    for (size_t i = 0; i < journals->count; i++) {
        wj_journal *journal = journals->list[i];
        for (const wj_finding_record *record;
             (record = wj_next_record(journal, WJ_RECORD_FINDING, &journal->seen));) {
            json_object *finding = wj_describe_finding(journal, record);
            take(findings, record, finding);
            json_object_put(finding);
        }
    }
}

void wj_findings_conclude(wj_findings *findings, json_object *report) {
    json_object *list = wj_json_add_array(report, "findings");
    uint64_t suppressed = 0;
    for (size_t i = 0; i < findings->tally_count; i++) {
        tally each = findings->tallies[i];
        uint64_t count = WJ_MAX(each.record->count, 1);
        if (!each.finding) {
            suppressed += count;
            continue;
        }
        uint64_t before = wj_json_number(each.finding, "count");
        if (!before)
            wj_json_add(list, NULL, json_object_get(each.finding));
        wj_json_add_number(each.finding, "count", before + count);
    }
    wj_json_add_number(report, "suppressed", suppressed);
}
