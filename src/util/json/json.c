#include "util/json/json.h"

#include "util/log.h"
#include "util/text_file.h"
#include "util/util.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// json-c turns any greater integer into this one.
#define LARGEST_INTEGER "18446744073709551615"
static bool spells_largest_integer;

static void report_syntax(const char *file, const char *text, size_t offset, const char *cause) {
    size_t line = 1, column = 1;
    for (size_t i = 0; i < offset && text[i]; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + 1;
    }
    wj_log("%s:%zu:%zu: not valid JSON: %s", file, line, column, cause);
}

// json-c meets a failed allocation by dropping a member, by crashing or by calling the text wrong.
// So the host is asked first for a little more than json-c's objects, arrays and values will take.
static bool has_room_to_parse(const char *file, const char *text) {
    size_t bytes = 1 << 20;
    for (const char *next = text; *next; next++)
        bytes += *next == '{' ? 800 : *next == '[' ? 400 : *next == ',' ? 300 : 4;
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial != MAP_FAILED)
        return munmap(trial, bytes) == 0;
    wj_log("%s: out of memory: reading it takes about %zu MiB, which the host or ulimit -v refuses",
           file, bytes >> 20);
    return false;
}

static json_object *parse(const char *file, const char *text) {
    if (!has_room_to_parse(file, text))
        return NULL;
    json_tokener *tokener = json_tokener_new();
    json_tokener_set_flags(tokener, JSON_TOKENER_VALIDATE_UTF8);
    json_object *document = json_tokener_parse_ex(tokener, text, (int)strlen(text) + 1);
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t end = WJ_MIN(json_tokener_get_parse_end(tokener), strlen(text));
    json_tokener_free(tokener);
    if (!text[strspn(text, " \t\r\n")])
        wj_log("%s: it is empty", file);
    else if (error != json_tokener_success)
        report_syntax(file, text, end, json_tokener_error_desc(error));
    else if (!json_object_is_type(document, json_type_object))
        report_syntax(file, text, 0, "a configuration is one object, in braces");
    else if (text[end])
        report_syntax(file, text, end, "text follows the closing brace");
    else
        return document;
    return NULL;
}

bool wj_json_open(const char *file, wj_json_place *root) {
    char *text = wj_read_text_file(file, "configuration");
    if (!text)
        return false;
    *root = (wj_json_place){file, "", parse(file, text)};
    spells_largest_integer = strstr(text, LARGEST_INTEGER);
    free(text);
    return root->object;
}

bool wj_json_reject(const wj_json_place *place, const char *key, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    wj_log("%s: %s%s %s", place->file, place->path, key, cause);
    return false;
}

json_object *wj_json_member(const wj_json_place *place, const char *key) {
    return json_object_object_get(place->object, key);
}

bool wj_json_enter(const wj_json_place *place, const char *key, wj_json_place *inner) {
    *inner = (wj_json_place){.file = place->file, .object = wj_json_member(place, key)};
    (void)snprintf(inner->path, sizeof inner->path, "%.40s%.50s.", place->path, key);
    return !inner->object || json_object_is_type(inner->object, json_type_object) ||
           wj_json_reject(place, key, "must be an object, not %s", wj_json_quote(inner->object));
}

bool wj_json_read_text(const wj_json_place *place, const char *key, const char **text) {
    json_object *value = wj_json_member(place, key);
    if (json_object_object_get_ex(place->object, key, NULL) &&
        !json_object_is_type(value, json_type_string))
        return wj_json_reject(place, key, "must be a string, not %s", wj_json_quote(value));
    if (value)
        *text = json_object_get_string(value);
    return true;
}

// Tools that hold numbers as doubles quote those that need 64 bits, and ids are often hexadecimal.
static bool convert_text(const char *text, uint64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (*end == '.')
        end += 1 + strspn(end + 1, "0");
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static bool convert(json_object *value, uint64_t *number) {
    double real = json_object_get_double(value);
    switch (json_object_get_type(value)) {
    case json_type_string: return convert_text(json_object_get_string(value), number);
    case json_type_int:
        *number = json_object_get_uint64(value);
        return real >= 0 && (*number != UINT64_MAX || spells_largest_integer);
    case json_type_double:
        // json-c keeps its text, which has the digits that a double lacks.
        if (convert_text(json_object_get_string(value), number))
            return true;
        *number = real >= 0 && real < 0x1p53 ? (uint64_t)real : 0;
        return (double)*number == real;
    default: return false;
    }
}

bool wj_json_read_number(const wj_json_place *place, const char *key, uint64_t least, uint64_t most,
                         uint64_t *number) {
    json_object *value = wj_json_member(place, key);
    // A null may be a tool's NaN, so it does not stand for the default.
    if (!json_object_object_get_ex(place->object, key, NULL) ||
        (convert(value, number) && *number >= least && *number <= most))
        return true;
    bool clamped = json_object_is_type(value, json_type_int) && *number == UINT64_MAX;
    return wj_json_reject(place, key,
                          "must be a whole number from %" PRIu64 " to %" PRIu64 ", not %s", least,
                          most, clamped ? "a larger one" : wj_json_quote(value));
}

const char *wj_json_quote(json_object *value) {
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

const char *wj_json_format(json_object *document) {
    return json_object_to_json_string_ext(document, JSON_C_TO_STRING_PRETTY |
                                                        JSON_C_TO_STRING_SPACED |
                                                        JSON_C_TO_STRING_NOSLASHESCAPE);
}

json_object *wj_json_add(json_object *parent, const char *key, json_object *value) {
    if (key)
        json_object_object_add(parent, key, value);
    else
        json_object_array_add(parent, value);
    return value;
}

json_object *wj_json_add_number(json_object *parent, const char *key, uint64_t number) {
    return wj_json_add(parent, key, json_object_new_uint64(number));
}

json_object *wj_json_add_text(json_object *parent, const char *key, const char *text) {
    return wj_json_add(parent, key, json_object_new_string(text));
}

json_object *wj_json_add_object(json_object *parent, const char *key) {
    return wj_json_add(parent, key, wj_json_object());
}

json_object *wj_json_add_array(json_object *parent, const char *key) {
    return wj_json_add(parent, key, wj_json_array());
}

json_object *wj_json_add_triple(json_object *parent, const char *key, const uint32_t numbers[3]) {
    json_object *array = wj_json_add_array(parent, key);
    for (unsigned i = 0; i < 3; i++)
        wj_json_add_number(array, NULL, numbers[i]);
    return array;
}

const char *wj_json_text(json_object *object, const char *key) {
    return json_object_get_string(json_object_object_get(object, key));
}

uint64_t wj_json_number(json_object *object, const char *key) {
    return json_object_get_uint64(json_object_object_get(object, key));
}

json_object *wj_json_element(json_object *object, const char *key, size_t index) {
    json_object *array = json_object_object_get(object, key);
    return array ? json_object_array_get_idx(array, index) : NULL;
}

json_object *wj_json_object(void) {
    return wj_require_memory(json_object_new_object());
}

json_object *wj_json_array(void) {
    return wj_require_memory(json_object_new_array());
}
