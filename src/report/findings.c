#include "report/findings.h"

#include "report/describe.h"
#include "report/known.h"
#include "report/subscript_text.h"
#include "report/text.h"
#include "util/pattern.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

// A record's count goes on rising after it has been read.
typedef struct wj_tally {
    const wj_finding_record *record;
    json_object *finding; // NULL if it is suppressed.
    const wj_known_finding *known;
} tally;

static void add_member(json_object *list, json_object *object, const char *key) {
    wj_json_add(list, NULL, json_object_get(json_object_object_get(object, key)));
}

static void add_lines(json_object *list, json_object *place) {
    if (!wj_json_element(place, "frames", 0))
        add_member(list, place, "symbol");
    WJ_FOR_ELEMENTS (frame, place, "frames") {
        add_member(list, frame, "file");
        add_member(list, frame, "line");
    }
}

// Without lines there is no telling the copies that unrolling makes from other statements, so a
// kernel counts as one place. A missing wait for a register belongs to its instruction, though.
static json_object *place_of(json_object *side, const char *check, bool is_in_flight) {
    json_object *place = wj_json_array();
    bool is_of_instruction =
        !is_in_flight && wj_matches_any("waitcnt\nhazard\nfault\ntimeout\n", check);
    if (wj_is_runtime_kernel(wj_json_text(side, "kernel")) && wj_json_element(side, "launch", 0)) {
        add_lines(place, wj_users_launch(side) ? wj_users_launch(side)
                                               : wj_json_element(side, "launch", 0));
    } else if (wj_json_element(side, "frames", 0) || is_of_instruction) {
        add_lines(place, side);
        WJ_FOR_ELEMENTS (call, side, "callers")
            add_lines(place, call);
    } else {
        add_member(place, side, "kernel");
        if (strcmp(check, "memory") == 0)
            add_member(place, side, "action");
    }
    return place;
}

static int by_text(const void *left, const void *right) {
    return strcmp(wj_json_quote(*(json_object *const *)left),
                  wj_json_quote(*(json_object *const *)right));
}

// Either side of a race may come first.
char *wj_finding_key(json_object *finding) {
    json_object *places = wj_json_array();
    const char *check = wj_json_text(finding, "check") ? wj_json_text(finding, "check") : "";
    const char *earlier = wj_json_text(wj_json_element(finding, "sides", 1), "action");
    bool is_in_flight = earlier && wj_matches_any("^" WJ_STILL_BEING "\n", earlier);
    WJ_FOR_ELEMENTS (side, finding, "sides")
        wj_json_add(places, NULL, place_of(side, check, is_in_flight));
    json_object_array_sort(places, by_text);
    if (strcmp(check, "memory") == 0 &&
        !wj_json_element(wj_json_element(finding, "sides", 0), "frames", 0))
        WJ_FOR_ELEMENTS (call, json_object_object_get(finding, "allocation"), "made")
            add_lines(places, call);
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

static bool has_subscript_of(json_object *finding, const char *variable) {
    if (!variable)
        return false;
    const char *scope = strrchr(variable, ':');
    bool has = false;
    WJ_FOR_ELEMENTS (frame, wj_json_element(finding, "sides", 0), "frames")
        has |=
            wj_json_text(frame, "file") &&
            wj_line_subscripts(wj_json_text(frame, "file"), (unsigned)wj_json_number(frame, "line"),
                               scope ? scope + 1 : variable);
    return has;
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
    if (record->kind > WJ_FINDING_SNAPSHOT) {
        wj_print_finding(finding);
        findings->looks = findings->looks ? findings->looks : wj_json_array();
        wj_json_add_number(wj_json_add(findings->looks, NULL, json_object_get(finding)), "count",
                           1);
        return;
    }
    if (record->kind == WJ_FINDING_UNINITIALIZED && record->side_count &&
        !is_chosen(findings, finding))
        return;
    if (may_be_early_return(finding))
        return;
    findings->tallies = wj_reallocate(findings->tallies, findings->tally_count + 1, sizeof(tally));
    const wj_known_finding *known = findings->reports_known ? NULL : wj_known_finding_like(finding);
    bool is_suppressed = known || wj_is_suppressed(findings->suppressions, finding);
    findings->tallies[findings->tally_count++] =
        (tally){record, is_suppressed ? NULL : first_like(findings, finding), known};
}

void wj_findings_collect(wj_findings *findings, const wj_journals *journals) {
    for (size_t i = 0; i < journals->count; i++) {
        wj_journal *journal = journals->list[i];
        for (const wj_finding_record *record;
             (record = wj_next_record(journal, WJ_RECORD_FINDING, &journal->seen));) {
            json_object *finding = wj_describe_finding(journal, record);
            if (!record->if_named ||
                (has_subscript_of(finding, wj_text_in(journal, record->if_named)) &&
                 !has_subscript_of(finding, wj_text_in(journal, record->unless_named))))
                take(findings, record, finding);
            json_object_put(finding);
        }
    }
}

static void count_known(json_object *report, const wj_known_finding *known, uint64_t count) {
    if (!wj_json_element(report, "known", 0))
        wj_json_add_array(report, "known");
    json_object *entry = NULL;
    WJ_FOR_ELEMENTS (each, report, "known")
        entry = strcmp(wj_json_text(each, "reason"), known->reason) == 0 ? each : entry;
    if (!entry) {
        entry = wj_json_add_object(json_object_object_get(report, "known"), NULL);
        wj_json_add_text(entry, "owner", known->owner);
        wj_json_add_text(entry, "reason", known->reason);
    }
    wj_json_add_number(entry, "count", wj_json_number(entry, "count") + count);
}

void wj_findings_conclude(wj_findings *findings, json_object *report) {
    json_object *list = wj_json_add_array(report, "findings");
    uint64_t suppressed = 0;
    for (size_t i = 0; i < findings->tally_count; i++) {
        tally each = findings->tallies[i];
        uint64_t count = WJ_MAX(each.record->count, 1);
        if (each.known)
            count_known(report, each.known, count);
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
    if (findings->looks)
        wj_json_add(report, "looks", findings->looks);
}
