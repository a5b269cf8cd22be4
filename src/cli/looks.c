#include "cli/looks.h"

#include "util/log.h"
#include "util/parse.h"
#include "util/util.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_PRINT_LIMIT = 1000000, USUAL_WATCHED_BYTES = 4 };

static unsigned take_room(unsigned *count, const char *option) {
    if (*count == WJ_MOST_LOOKS)
        wj_reject("%s may be given at most %d times", option, WJ_MOST_LOOKS);
    return (*count)++;
}

// Decimal, or hexadecimal after 0x. It moves `text` past the number.
static bool take_number(const char **text, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, strncasecmp(*text, "0x", 2) == 0 ? 16 : 10);
    bool is_number = isdigit((unsigned char)**text) && !errno;
    *text = end;
    return is_number;
}

static bool take_mark(const char **text, char mark) {
    bool is_there = **text == mark;
    *text += is_there;
    return is_there;
}

// Debug information has whole paths, which a relative one with dots is not the end of.
static bool take_line(const char **text, char place[WJ_LONGEST_PLACE]) {
    const char *colon = strrchr(*text, ':');
    if (!colon || colon == *text)
        return false;
    char *file = wj_format("%.*s", (int)(colon - *text), *text), whole[PATH_MAX];
    bool is_resolved = (*file == '/' || strstr(file, "./")) && realpath(file, whole);
    uint64_t line;
    *text = colon + 1;
    bool fits = take_number(text, &line) && line && line <= INT_MAX &&
                snprintf(place, WJ_LONGEST_PLACE, "%s:%" PRIu64, is_resolved ? whole : file, line) <
                    WJ_LONGEST_PLACE;
    free(file);
    return fits;
}

static void print_at(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    wj_run_settings *settings = &options->watching.settings;
    const char *rest = value;
    if (!take_line(&rest,
                   settings->looks.lines[take_room(&settings->looks.line_count, "--print-at")]) ||
        *rest)
        wj_reject("--print-at takes FILE:LINE, such as kernel.hip:42, not '%s'", value);
    settings->watches |= WJ_WATCH_LINES;
}

static bool read_watch(const char *text, wj_watched_bytes *watch) {
    bool is_line = strchr(text, ':');
    uint64_t more = 0;
    if (!(is_line ? take_line(&text, watch->line) : take_number(&text, &watch->start)))
        return false;
    watch->bytes = is_line && *text != '+' ? UINT64_MAX : USUAL_WATCHED_BYTES;
    if (!is_line && take_mark(&text, '-')) {
        watch->bytes = take_number(&text, &more) && more > watch->start ? more - watch->start : 0;
        return watch->bytes && !*text;
    }
    return (!take_mark(&text, '+') || take_number(&text, &more)) &&
           !__builtin_add_overflow(watch->start, more, &watch->start) &&
           (!take_mark(&text, ',') || take_number(&text, &watch->bytes)) && watch->bytes && !*text;
}

static void watch(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    wj_run_settings *settings = &options->watching.settings;
    if (!read_watch(value,
                    &settings->looks.watches[take_room(&settings->looks.watch_count, "--watch")]))
        wj_reject(
            "--watch takes FILE:LINE[+OFFSET][,BYTES], ADDRESS[,BYTES] or ADDRESS-END, not '%s'",
            value);
    settings->watches |= WJ_WATCH_WRITES;
}

static bool take_range(const char **text, uint32_t *first, uint32_t *last) {
    uint64_t from = 0, to = UINT32_MAX;
    if (!take_mark(text, '*')) {
        if (!take_number(text, &from))
            return false;
        to = from;
        if (take_mark(text, '-') && !take_number(text, &to))
            return false;
    }
    *first = (uint32_t)from;
    *last = (uint32_t)to;
    return from <= to && to <= UINT32_MAX;
}

static void choose_work_items(wj_options *options, const char *value, uint32_t number) {
    (void)number;
    wj_looks *looks = &options->watching.settings.looks;
    wj_work_items *items = &looks->items[take_room(&looks->item_count, "--work-item")];
    const char *rest = value;
    bool is_valid = take_range(&rest, items->first, items->last);
    for (unsigned axis = 1; axis < 3 && is_valid && take_mark(&rest, ','); axis++)
        is_valid = take_range(&rest, &items->first[axis], &items->last[axis]);
    if (!is_valid || *rest)
        wj_reject("--work-item takes X[,Y[,Z]], each a number, a range such as 0-3, or *, not '%s'",
                  value);
}

static void set_limit(wj_options *options, const char *value, uint32_t number) {
    (void)value;
    options->watching.settings.looks.limit = number;
}

const wj_option wj_look_options[] = {
    {"--print-at", .value = "FILE:LINE", .apply = print_at,
     .help = "print the variables of the work-items that come to that line of a kernel"},
    {"--watch", .value = "BYTES", .apply = watch,
     .help = "report each write to ADDRESS[,N], or to what FILE:LINE[+OFFSET][,N] allocates"},
    {"--work-item", .value = "X[,Y[,Z]]", .apply = choose_work_items,
     .help = "limit those two to these places in the grid; each may be a range, or *"},
    {"--print-limit", .value = "N", .limit = LARGEST_PRINT_LIMIT, .apply = set_limit,
     .help = "how many reports each of them may make (default: 16)"},
    {0},
};

static wj_look_progress progress_of(const wj_journals *journals, unsigned look) {
    uint8_t progress = WJ_LOOK_UNKNOWN;
    for (size_t i = 0; i < journals->count; i++)
        progress = WJ_MAX(progress, journals->list[i]->header->looks[look]);
    return WJ_MIN(progress, WJ_LOOK_CUT_SHORT);
}

#define CUT_SHORT "there was more; choose with --work-item, or raise --print-limit"

void wj_check_looks(const wj_looks *looks) {
    if (looks->item_count && !looks->line_count && !looks->watch_count)
        wj_reject("--work-item needs --print-at or --watch");
}

void wj_explain_looks(const wj_looks *looks, const wj_journals *journals) {
    static const char *const of_lines[] = {
        [WJ_LOOK_UNKNOWN] =
            "no kernel that ran has lines of that file; check its name, or rebuild with -g -O0",
        [WJ_LOOK_IS_NEAR] =
            "that line has no device code; choose a statement, or rebuild with -g -O0",
        [WJ_LOOK_HAS_TARGET] = "no work-item that was chosen came there",
        [WJ_LOOK_CUT_SHORT] = CUT_SHORT,
    };
    static const char *const of_watches[] = {
        [WJ_LOOK_UNKNOWN] = "nothing was allocated at that line, or the program needs -g",
        [WJ_LOOK_IS_NEAR] = "that offset is past the end of what the line allocates",
        [WJ_LOOK_HAS_TARGET] = "no work-item that was chosen wrote there",
        [WJ_LOOK_CUT_SHORT] = CUT_SHORT,
    };
    for (unsigned i = 0; i < looks->line_count; i++)
        if (of_lines[progress_of(journals, i)])
            wj_log("--print-at %s: %s", looks->lines[i], of_lines[progress_of(journals, i)]);
    for (unsigned i = 0; i < looks->watch_count; i++) {
        const wj_watched_bytes *each = &looks->watches[i];
        wj_look_progress progress = progress_of(journals, WJ_MOST_LOOKS + i);
        const char *news = of_watches[progress || *each->line ? progress : WJ_LOOK_HAS_TARGET];
        if (news && *each->line)
            wj_log("--watch %s: %s", each->line, news);
        else if (news)
            wj_log("--watch 0x%" PRIx64 ": %s", each->start, news);
    }
}
