#include "report/suppressions.h"

#include "report/describe.h"
#include "util/log.h"
#include "util/pattern.h"
#include "util/text_file.h"
#include "util/util.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct wj_suppression {
    char *kind;
    // A name may hold anything, so the whole rest of the line is tried too.
    char *whole, *pattern;
    bool has_matched, has_missed; // A finding of its kind.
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

// Text that was copied from a web page brings the last three.
static size_t blank_at(const char *text) {
    static const char *const blanks[] = {" ", "\t", "\v", "\f", "\u00a0", "\u200b", "\ufeff"};
    for (size_t i = 0; i < WJ_COUNT(blanks); i++)
        if (strncmp(text, blanks[i], strlen(blanks[i])) == 0)
            return strlen(blanks[i]);
    return 0;
}

static const char *after_blanks(const char *text) {
    while (blank_at(text))
        text += blank_at(text);
    return text;
}

// Free it.
static char *trimmed(const char *start, const char *end) {
    start = after_blanks(start);
    const char *last = start;
    for (const char *next = start; next < end; next = after_blanks(next))
        last = ++next;
    return wj_format("%.*s", (int)(last - start), start);
}

// As "2/halo.hip" does in "run #2/halo.hip".
static bool continues_path(const char *word) {
    size_t length = strcspn(word, " \t");
    const char *dot = memrchr(word, '.', length);
    return !memmem(word, length, "://", 3) &&
           (strcspn(word, "/*$") < length || (dot && isalpha((unsigned char)dot[1])));
}

// A comment starts with a blank and '#'. Names such as "{lambda()#1}" have no blank there, but a
// path may have one. After two or a tab, or before another, it is always a comment.
static suppression split_comment(const char *rest) {
    suppression made = {.whole = trimmed(rest, rest + strlen(rest))};
    const char *next = made.whole;
    for (; *next; next++) {
        const char *mark = after_blanks(next);
        if (mark == next || *mark != '#')
            continue;
        if (strncmp(next, " #", 2) != 0 || next[-1] == '$' || !continues_path(mark + 1))
            break;
    }
    bool is_quoted = next - made.whole > 2 && strchr("\"'", *made.whole) &&
                     next[-1] == *made.whole && after_blanks(made.whole + 1) < next - 1;
    made.pattern = trimmed(made.whole + is_quoted, next - is_quoted);
    return made;
}

// Gives what is wrong with the line, or NULL.
static const char *add_line(wj_suppressions *suppressions, const char *line) {
    line = after_blanks(line);
    if (!*line || *line == '#')
        return NULL;
    const char *colon = strchr(line, ':');
    if (!colon || !*after_blanks(colon + 1))
        return "a suppression is KIND:PATTERN, such as race:my_kernel";
    suppression made = split_comment(colon + 1);
    made.kind = trimmed(line, colon);
    suppressions->list =
        wj_reallocate(suppressions->list, suppressions->count + 1, sizeof(suppression));
    suppressions->list[suppressions->count++] = made;
    return is_kind(made.kind) ? NULL
                              : "the kind must be a check such as race, one of its findings, or *";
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

// NOLINTNEXTLINE(misc-no-recursion): a caller or a launch has none of its own.
static bool any_place_matches(json_object *owner, const char *key, const char *pattern) {
    static const char *const names[] = {"kernel", "kernel_symbol", "symbol", "module"};
    WJ_FOR_ELEMENTS (place, owner, key) {
        for (size_t i = 0; i < WJ_COUNT(names); i++)
            if (member_matches(place, names[i], pattern))
                return true;
        WJ_FOR_ELEMENTS (frame, place, "frames")
            if (frame_matches(frame, pattern))
                return true;
        bool is_copy = wj_is_runtime_kernel(wj_json_text(place, "kernel"));
        if (any_place_matches(place, "callers", pattern) ||
            (is_copy && any_place_matches(place, "launch", pattern)))
            return true;
    }
    return false;
}

bool wj_is_suppressed(const wj_suppressions *suppressions, json_object *finding) {
    const char *id = wj_json_text(finding, "kind"), *check = wj_json_text(finding, "check");
    bool has_sides = wj_json_element(finding, "sides", 0);
    json_object *owner = has_sides ? finding : json_object_object_get(finding, "allocation");
    const char *places = has_sides ? "sides" : "made";
    bool is_suppressed = false;
    for (size_t i = 0; i < suppressions->count && is_kind(id); i++) {
        suppression *each = &suppressions->list[i];
        if (names_kind(each->kind, id, check) && (any_place_matches(owner, places, each->pattern) ||
                                                  any_place_matches(owner, places, each->whole)))
            is_suppressed = each->has_matched = true;
    }
    for (size_t i = 0; i < suppressions->count && is_kind(id) && !is_suppressed; i++)
        suppressions->list[i].has_missed |= names_kind(suppressions->list[i].kind, id, check);
    return is_suppressed;
}

void wj_name_idle_suppressions(const wj_suppressions *suppressions) {
    enum { MOST_NAMED = 5 };
    size_t idle = 0;
    for (size_t i = 0; i < suppressions->count; i++) {
        const suppression *each = &suppressions->list[i];
        if (each->has_missed && !each->has_matched && idle++ < MOST_NAMED)
            wj_log("the suppression '%s:%s' matched nothing", each->kind, each->pattern);
    }
    if (idle > MOST_NAMED)
        wj_log("nor did %zu more", idle - MOST_NAMED);
}
