#include "isa/text.h"

#include <stdarg.h>
#include <stdio.h>

void wj_text_add(wj_text *text, const char *format, ...) {
    if (text->length >= text->size)
        return;
    va_list arguments;
    va_start(arguments, format);
    text->length +=
        vsnprintf(text->characters + text->length, text->size - text->length, format, arguments);
    va_end(arguments);
}

void wj_print_flag(wj_text *text, const char *name, bool set) {
    if (set)
        wj_text_add(text, " %s", name);
}

void wj_print_number(wj_text *text, const char *name, int value) {
    if (value != 0)
        wj_text_add(text, " %s:%d", name, value);
}

void wj_print_quad(wj_text *text, unsigned lanes) {
    wj_text_add(text, "%u,%u,%u,%u", lanes & 3, lanes >> 2 & 3, lanes >> 4 & 3, lanes >> 6 & 3);
}
