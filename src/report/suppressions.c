#include "report/suppressions.h"

#include "base/log.h"
#include "base/pattern.h"
#include "base/text_file.h"
#include "base/util.h"
#include "report/describe.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct wj_suppression {
    char *kind, *pattern;
} suppression;

static bool names_kind(const char *word, const char *id, const char *check) {
    return strcmp(word, "*") == 0 || strcasecmp(word, id) == 0 || strcasecmp(word, check) == 0;
}

// What stops a kernel is always reported.
static bool is_kind(const char *word) {
    for (unsigned kind = 0; kind < WJ_FINDING_FAULT; kind++)
        if (names_kind(word, wj_finding_kinds[kind].id, wj_finding_kinds[kind].check))
            return true;
    return false;
}

static char *trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

// Gives what is wrong with the line, or NULL.
static const char *add_line(wj_suppressions *suppressions, char *line) {
    line = trim(line);
    if (!*line || *line == '#')
        return NULL;
    char *colon = strchr(line, ':');
    if (!colon || !*trim(colon + 1))
        return "a suppression is KIND:PATTERN, such as race:my_kernel";
    *colon = '\0';
    if (!is_kind(trim(line)))
        return "the kind must be memory, race, waitcnt, init, one of their findings, or *";
    suppressions->list =
        wj_reallocate(suppressions->list, suppressions->count + 1, sizeof(suppression));
    suppressions->list[suppressions->count++] =
        (suppression){wj_copy_text(trim(line)), wj_copy_text(trim(colon + 1))};
    return NULL;
}

bool wj_suppressions_read(wj_suppressions *suppressions, const char *path) {
    char *text = wj_read_text_file(path, "suppressions");
    const char *problem = NULL;
    unsigned number = 0;
    for (char *rest = text; rest && !problem; number++)
        problem = add_line(suppressions, strsep(&rest, "\n"));
    if (problem)
        wj_log("%s:%u: %s", path, number, problem);
    bool whole = text && !problem;
    free(text);
    return whole;
}

static bool member_matches(json_object *object, const char *key, const char *pattern) {
    return wj_json_text(object, key) && wj_matches(pattern, wj_json_text(object, key));
}

static bool frame_matches(json_object *frame, const char *pattern) {
    const char *file = wj_json_text(frame, "file");
    char *line = wj_format("%s:%s", file ? file : "", wj_json_text(frame, "line"));
    bool matches = member_matches(frame, "function", pattern) ||
                   (file && (wj_matches(pattern, file) || wj_matches(pattern, line)));
    free(line);
    return matches;
}

static bool any_place_matches(json_object *owner, const char *key, const char *pattern) {
    static const char *const names[] = {"kernel", "kernel_symbol", "symbol", "module"};
    WJ_FOR_ELEMENTS (place, owner, key) {
        for (size_t i = 0; i < WJ_COUNT(names); i++)
            if (member_matches(place, names[i], pattern))
                return true;
        WJ_FOR_ELEMENTS (frame, place, "frames")
            if (frame_matches(frame, pattern))
                return true;
    }
    return false;
}

bool wj_is_suppressed(const wj_suppressions *suppressions, json_object *finding) {
    const char *id = wj_json_text(finding, "kind"), *check = wj_json_text(finding, "check");
    bool has_sides = wj_json_element(finding, "sides", 0);
    json_object *owner = has_sides ? finding : json_object_object_get(finding, "allocation");
    for (size_t i = 0; i < suppressions->count && is_kind(id); i++)
        if (names_kind(suppressions->list[i].kind, id, check) &&
            any_place_matches(owner, has_sides ? "sides" : "made", suppressions->list[i].pattern))
            return true;
    return false;
}
