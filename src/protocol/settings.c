#include "protocol/settings.h"

#include "util/log.h"
#include "util/parse.h"
#include "util/util.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROW(kind, field, ...) {WJ_SETTING_##kind, offsetof(wj_setting_values, field), __VA_ARGS__},
static const wj_setting rows[] = {WJ_SETTING_TABLE(ROW)};

static wj_setting_values values;

const wj_setting *wj_setting_at(size_t index) {
    return index < WJ_COUNT(rows) ? &rows[index] : NULL;
}

static bool find_word(const char *words, const char *text, size_t length, uint32_t *index) {
    for (*index = 0;; ++*index) {
        size_t word_length = strcspn(words, "|");
        if (word_length == length && strncmp(words, text, length) == 0)
            return true;
        if (!words[word_length])
            return false;
        words += word_length + 1;
    }
}

static uint64_t parse_list(const char *words, const char *source, const char *text) {
    for (uint64_t bits = 0;;) {
        size_t length = strcspn(text, ",");
        uint32_t index;
        if (!find_word(words, text, length, &index))
            wj_reject("%s takes any of %s, with commas between, not '%.*s'", source, words,
                      (int)length, text);
        bits |= UINT64_C(1) << index;
        if (!text[length])
            return bits;
        text += length + 1;
    }
}

static const char *parse_text(bool is_path, const char *source, const char *text) {
    if (!*text)
        wj_reject("%s needs a value", source);
    if (!is_path || *text == '/')
        return wj_copy_text(text);
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        wj_reject("cannot find '%s' for %s: %m", text, source);
    return wj_format("%s/%s", here, text);
}

void wj_setting_parse(const wj_setting *row, const char *source, const char *text, void *field) {
    switch (row->kind) {
    case WJ_SETTING_FLAG: *(bool *)field = strcmp(text, "0") != 0; break;
    case WJ_SETTING_COUNT:
        if (!wj_parse_count(text, row->limit, field))
            wj_reject("%s takes a number from 1 to %u, not '%s'", source, row->limit, text);
        break;
    case WJ_SETTING_NUMBER:
        ((wj_optional *)field)->is_set = true;
        if (!wj_parse_number(text, &((wj_optional *)field)->value))
            wj_reject("%s takes a whole number of at most 64 bits, not '%s'", source, text);
        break;
    case WJ_SETTING_CHOICE:
        if (!find_word(row->words, text, strlen(text), field))
            wj_reject("%s takes %s, not '%s'", source, row->words, text);
        break;
    case WJ_SETTING_LIST: *(uint64_t *)field = parse_list(row->words, source, text); break;
    case WJ_SETTING_TEXT:
    case WJ_SETTING_PATH:
        *(const char **)field = parse_text(row->kind == WJ_SETTING_PATH, source, text);
        break;
    }
}

static void *field_of(const wj_setting *row) {
    return (char *)&values + row->offset;
}

static void read_environment(void) {
    for (const wj_setting *row = rows; row < rows + WJ_COUNT(rows); row++) {
        const char *text = getenv(row->variable);
        if ((text && *text) || (text = row->usual))
            wj_setting_parse(row, row->variable, text, field_of(row));
    }
    if (values.engine == WJ_ENGINE_JIT && values.simd == WJ_WANT_PORTABLE)
        wj_reject("--engine jit needs the AVX2 or the AVX-512 vector path");
}

const wj_setting_values *wj_settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &values;
}

void wj_setting_export(const wj_setting *row, const char *text) {
    wj_setting_parse(row, row->option, text, field_of(row));
    setenv(row->variable, text, 1);
}

void wj_settings_export_paths(void) {
    wj_settings();
    for (const wj_setting *row = rows; row < rows + WJ_COUNT(rows); row++) {
        const char *path = row->kind == WJ_SETTING_PATH ? *(const char **)field_of(row) : NULL;
        if (path)
            setenv(row->variable, path, 1);
    }
}
