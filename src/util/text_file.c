#include "util/text_file.h"

#include "util/log.h"
#include "util/util.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE = 16 << 20 };
#define UTF8_MARK "\xef\xbb\xbf"

static char *from_utf16(char *bytes, size_t length) {
    size_t room = 2 * length;
    char *text = wj_allocate(room + 1, 1), *end = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool opened = (intptr_t)converter != -1;
    bool converted = opened && iconv(converter, &bytes, &length, &end, &room) != (size_t)-1;
    if (opened)
        iconv_close(converter);
    if (converted && text + strlen(text) == end)
        return text;
    free(text);
    return NULL;
}

static char *decode(char *bytes, size_t length) {
    if (strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0)
        return from_utf16(bytes, length);
    size_t mark = strncmp(bytes, UTF8_MARK, strlen(UTF8_MARK)) == 0 ? strlen(UTF8_MARK) : 0;
    return strlen(bytes) == length ? wj_copy_text(bytes + mark) : NULL;
}

static char *with_line_feeds(char *text) {
    char *end = text;
    for (const char *next = text; next && *next; next++)
        if (*next != '\r' || next[1] != '\n')
            *end++ = (char)(*next == '\r' ? '\n' : *next);
    if (text)
        *end = '\0';
    return text;
}

char *wj_read_text_file(const char *path, const char *what) {
    FILE *stream = fopen(path, "re");
    char *bytes = wj_allocate(LARGEST_FILE + 2, 1), *text = NULL;
    size_t length = stream ? fread(bytes, 1, LARGEST_FILE + 1, stream) : 0;
    if (!stream || ferror(stream))
        wj_log("cannot read the %s %s: %m", what, path);
    else if (length > LARGEST_FILE)
        wj_log("%s: it is larger than %d MiB", path, LARGEST_FILE >> 20);
    else if (!(text = decode(bytes, length)))
        wj_log("%s: it holds zero bytes, or UTF-16 that cannot be read; save it as UTF-8", path);
    if (stream)
        (void)fclose(stream);
    free(bytes);
    return with_line_feeds(text);
}
