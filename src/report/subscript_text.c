#include "report/subscript_text.h"

#include "util/memo.h"
#include "util/util.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    char **lines;
    size_t count;
} source;

static const source *source_at(const char *path) {
    static wj_memo sources;
    wj_memo_key key = {XXH3_64bits(path, strlen(path)), 0, 0};
    source *found = wj_memo_find(&sources, key);
    if (found)
        return found;
    found = wj_allocate(1, sizeof *found);
    FILE *file = wj_open_source(path);
    char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) >= 0;) {
        found->lines =
            (char **)wj_reallocate((void *)found->lines, found->count + 1, sizeof(char *));
        found->lines[found->count++] = wj_copy_text(line);
    }
    free(line);
    if (file)
        fclose(file);
    return wj_memo_add(&sources, key, found);
}

static bool is_in_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

// What the text before `end` ends with, apart from blanks, or 0. It moves `end` there.
static char step_back(const char *line, const char **end) {
    while (*end > line && isspace((unsigned char)(*end)[-1]))
        --*end;
    return (char)(*end > line ? (*end)[-1] : 0);
}

// Where the name starts whose subscripts end at `end`, or NULL.
static const char *name_before(const char *line, const char *end) {
    while (step_back(line, &end) == ']') {
        int depth = 0;
        do {
            if (end == line)
                return NULL;
            end--;
            depth += (*end == ']') - (*end == '[');
        } while (depth);
    }
    while (end > line && is_in_name(end[-1]))
        end--;
    return end;
}

static unsigned count_subscripts(const char *text) {
    unsigned count = 0;
    for (int depth = 0; *text && (depth || *text == '[' || *text == ' '); text++) {
        depth += (*text == '[') - (*text == ']');
        count += *text == ']' && !depth;
    }
    return count;
}

static bool changes_in_place(const char *text) {
    size_t length = strspn(text, "+-*/%&|^<>");
    return (length && text[length] == '=' && !(length == 1 && strchr("<>", *text))) ||
           strncmp(text, "++", 2) == 0 || strncmp(text, "--", 2) == 0;
}

bool wj_read_subscript(const wj_frame *place, bool is_store, wj_subscript_text *found) {
    const source *file = place->file ? source_at(place->file) : NULL;
    if (!file || place->line - 1 >= file->count)
        return false;
    const char *line = file->lines[place->line - 1], *name = NULL;
    if (place->column - 1 >= strlen(line))
        return false;
    const char *at = line + place->column - 1;
    if (changes_in_place(at) || (is_store && at[0] == '=' && at[1] != '='))
        name = name_before(line, at);
    else if (!is_store)
        name = at;
    if (!name)
        return false;
    *found = (wj_subscript_text){.name = name, .is_changed = name != at};
    while (is_in_name(name[found->length]))
        found->length++;
    found->depth = count_subscripts(name + found->length);
    // A member is not the variable of its name, and `*a[i] = x` stores elsewhere.
    const char *end = name;
    char before = step_back(line, &end);
    bool is_member =
        before == '.' ||
        (end - line > 1 && (strncmp(end - 2, "->", 2) == 0 || strncmp(end - 2, "::", 2) == 0));
    while (end > line && strchr("+-& ", end[-1]))
        end--;
    return found->length && found->depth && !is_member &&
           !(found->is_changed && step_back(line, &end) == '*');
}

const char *wj_source_line(const char *file, unsigned line) {
    const source *found = source_at(file);
    return line - 1 < found->count ? found->lines[line - 1] : "";
}

bool wj_line_subscripts(const char *file, unsigned line, const char *name) {
    const char *text = wj_source_line(file, line);
    for (const char *at = text; (at = strstr(at, name)); at++)
        if ((at == text || !is_in_name(at[-1])) && count_subscripts(at + strlen(name)))
            return true;
    return false;
}
