#include "report/escape.h"

#include "util/log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// The length of the UTF-8 character at `text`, or 0 if there is none.
static unsigned read_character(const uint8_t *text, uint32_t *character) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    *character = length == 1 ? *text : *text & 0xffU >> length;
    for (unsigned i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = *character - 0xd800 < 0x800;
    return *character < least[length] || *character > 0x10ffff || is_surrogate ? 0 : length;
}

static bool is_control(uint32_t character) {
    return character < ' ' || character - 0x7f <= 0x20 || character - 0x2028 < 7 ||
           character - 0x2066 < 4;
}

void wj_put_escaped(FILE *file, const char *text, wj_medium medium) {
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t character;
        unsigned length = read_character(at, &character);
        if (medium == WJ_FOR_URI && !isalnum(*at) && !strchr("/-._~", *at))
            fprintf(file, "%%%02X", *at++);
        else if (!length || (medium != WJ_FOR_JSON && is_control(character)))
            fprintf(file, "\\x%02x", *at++);
        else if (medium == WJ_FOR_HTML && strchr("<>&\"'", *at))
            fprintf(file, "&#%d;", *at++);
        else
            while (length--)
                putc(*at++, file);
    }
}

char *wj_escaped(const char *text, wj_medium medium) {
    char *escaped = NULL;
    size_t size;
    FILE *file = open_memstream(&escaped, &size);
    if (!file)
        wj_give_up("the host has no memory left");
    wj_put_escaped(file, text, medium);
    fclose(file);
    return escaped;
}

void wj_add_name(json_object *parent, const char *key, const char *name) {
    if (!name)
        return;
    char *escaped = wj_escaped(name, WJ_FOR_JSON);
    wj_json_add_text(parent, key, escaped);
    free(escaped);
}
