#include "report/values.h"

#include "util/util.h"

#include <ctype.h>
#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERS = 64, DEEPEST_NESTING = 12, MOST_DIMENSIONS = 8, LARGEST_REFERENT = 1 << 16 };

typedef struct {
    FILE *file;
    const wj_lane_record *lane;
    int numbers_left;
    unsigned depth;
} writer;

// Types hold others, so the functions here call one another. `depth` bounds that.
// NOLINTBEGIN(misc-no-recursion)
static void put_value(writer *w, Dwarf_Die *type, wj_contents value);

static uint64_t number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
    return value;
}

bool wj_type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           !dwarf_peel_type(type, type);
}

size_t wj_size_of(Dwarf_Die *type) {
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) ? 0 : size;
}

// Empty unless all of it is there.
static wj_contents part_of(wj_contents whole, uint64_t start, uint64_t size) {
    if (start > whole.size || size > whole.size - start)
        return (wj_contents){0};
    return (wj_contents){whole.bytes + start, whole.is_known + start, size};
}

static bool is_known(wj_contents value) {
    return value.size && !memchr(value.is_known, false, value.size);
}

static uint64_t bits_of(wj_contents value) {
    uint64_t bits = 0;
    memcpy(&bits, value.bytes, WJ_MIN(value.size, sizeof bits));
    return bits;
}

static bool has_sign(Dwarf_Die *type) {
    Dwarf_Die under;
    uint64_t encoding = number_of(wj_type_of(type, &under) ? &under : type, DW_AT_encoding);
    return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static void put_letter(FILE *file, uint8_t letter, uint8_t quote) {
    if (letter == quote || letter == '\\')
        fprintf(file, "\\%c", letter);
    else if (letter == '\n')
        fputs("\\n", file);
    else
        fprintf(file, isprint(letter) ? "%c" : "\\%03o", letter);
}

// With the fewest digits that tell it from its neighbours.
static void put_real(FILE *file, Dwarf_Die *type, uint64_t bits, size_t size) {
    enum { DIGITS_OF_FLOAT = 6, MOST_DIGITS = 17 };
    bool is_brain = size == 2 && dwarf_diename(type) && strstr(dwarf_diename(type), "bf16");
    union {
        uint64_t bits;
        float single;
        double twice;
        _Float16 half;
    } as = {is_brain ? bits << 16 : bits};
    double real = size == 8               ? as.twice
                  : size == 4 || is_brain ? (double)as.single
                                          : (double)as.half;
    char text[32];
    for (int digits = DIGITS_OF_FLOAT; digits <= MOST_DIGITS; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, real);
        if (size == 2 || (size == 8 ? strtod(text, NULL) : (double)strtof(text, NULL)) == real)
            break;
    }
    fputs(text, file);
}

static bool put_enumerator(FILE *file, Dwarf_Die *type, uint64_t bits, unsigned width) {
    Dwarf_Die each;
    for (int ended = dwarf_child(type, &each); !ended; ended = dwarf_siblingof(&each, &each))
        if (dwarf_diename(&each) &&
            !((number_of(&each, DW_AT_const_value) ^ bits) & wj_low_bits(width)))
            return fputs(dwarf_diename(&each), file) >= 0;
    return false;
}

static void put_integer(FILE *file, Dwarf_Die *type, uint64_t bits, unsigned width) {
    uint64_t encoding = number_of(type, DW_AT_encoding);
    if (dwarf_tag(type) == DW_TAG_enumeration_type && put_enumerator(file, type, bits, width))
        return;
    if (encoding == DW_ATE_boolean && bits <= 1)
        fputs(bits ? "true" : "false", file);
    else if (has_sign(type))
        fprintf(file, "%" PRId64, wj_with_sign(bits, width));
    else
        fprintf(file, "%" PRIu64, bits);
}

static bool is_char(Dwarf_Die *type) {
    return dwarf_diename(type) && strcmp(dwarf_diename(type), "char") == 0;
}

static void put_scalar(FILE *file, Dwarf_Die *type, wj_contents value) {
    int tag = dwarf_tag(type);
    if (value.size > sizeof(uint64_t) ||
        (tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type)) {
        size_t size = WJ_MIN(value.size, MOST_NUMBERS);
        while (size > 1 && !value.bytes[size - 1])
            size--;
        for (fprintf(file, "0x%x", value.bytes[--size]); size--;)
            fprintf(file, "%02x", value.bytes[size]);
    } else if (number_of(type, DW_AT_encoding) == DW_ATE_float) {
        put_real(file, type, bits_of(value), value.size);
    } else {
        put_integer(file, type, bits_of(value), 8 * (unsigned)value.size);
    }
    if (is_char(type)) {
        fputs(" '", file);
        put_letter(file, *value.bytes, '\'');
        putc('\'', file);
    }
}

// Only private memory is kept, which is where references and `this` mostly lead.
static void put_referent(writer *w, Dwarf_Die *pointer, uint64_t address) {
    Dwarf_Die type;
    size_t size = wj_type_of(pointer, &type) ? wj_size_of(&type) : 0;
    if (!size || size > LARGEST_REFERENT)
        return;
    wj_contents value = {wj_allocate(size, 1), wj_allocate(size, sizeof(bool)), size};
    if (wj_read_private(w->lane, address - w->lane->private_aperture, value)) {
        fputs(" -> ", w->file);
        put_value(w, &type, value);
    }
    free(value.bytes);
    free(value.is_known);
}

static void put_string(writer *w, wj_contents value) {
    size_t length = value.size;
    while (length && !value.bytes[length - 1])
        length--;
    putc('"', w->file);
    for (size_t i = 0; i < WJ_MIN(length, MOST_NUMBERS); i++)
        put_letter(w->file, value.bytes[i], '"');
    fputs(length > MOST_NUMBERS ? "\"..." : "\"", w->file);
}

// `counts` ends with a 0.
static void put_elements(writer *w, Dwarf_Die *element, const uint64_t *counts, wj_contents value) {
    size_t stride = wj_size_of(element);
    for (const uint64_t *inner = counts + 1; *inner; inner++)
        stride *= *inner;
    if (!counts[1] && is_char(element) && is_known(value)) {
        put_string(w, value);
        return;
    }
    putc('{', w->file);
    for (uint64_t i = 0; i < *counts; i++) {
        fputs(i ? ", " : "", w->file);
        if (w->numbers_left <= 0 || !stride) {
            fputs("...", w->file);
            break;
        }
        if (counts[1])
            put_elements(w, element, counts + 1, part_of(value, i * stride, stride));
        else
            put_value(w, element, part_of(value, i * stride, stride));
    }
    putc('}', w->file);
}

static void put_array(writer *w, Dwarf_Die *type, wj_contents value) {
    uint64_t counts[MOST_DIMENSIONS + 2] = {0};
    unsigned dimensions = 0;
    Dwarf_Die range, element;
    for (int ended = dwarf_child(type, &range); !ended && dimensions < MOST_DIMENSIONS;
         ended = dwarf_siblingof(&range, &range))
        counts[dimensions++] = number_of(&range, DW_AT_count);
    if (wj_type_of(type, &element))
        put_elements(w, &element, counts, value);
}

static void put_bit_field(writer *w, Dwarf_Die *member, Dwarf_Die *type, wj_contents whole) {
    unsigned width = (unsigned)WJ_MIN(number_of(member, DW_AT_bit_size), 64);
    uint64_t first = number_of(member, DW_AT_data_bit_offset), bits = 0;
    if (dwarf_hasattr(member, DW_AT_bit_offset)) // From the top of its storage.
        first = 8 * (number_of(member, DW_AT_data_member_location) +
                     number_of(member, DW_AT_byte_size)) -
                number_of(member, DW_AT_bit_offset) - width;
    wj_contents bytes = part_of(whole, first / 8, (first % 8 + width + 7) / 8);
    if (!is_known(bytes)) {
        fputs(WJ_OPTIMISED_OUT, w->file);
        return;
    }
    for (unsigned i = 0, at = first % 8; i < width; i++, at++)
        bits |= (uint64_t)(bytes.bytes[at / 8] >> at % 8 & 1) << i;
    put_integer(w->file, type, bits, width);
}

static bool is_stored(Dwarf_Die *member) {
    int tag = dwarf_tag(member);
    return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
           !dwarf_hasattr(member, DW_AT_declaration);
}

// The members of bases, and of members that have no name, count as the whole's own.
static void put_members(writer *w, Dwarf_Die *whole, wj_contents value, const char **before) {
    Dwarf_Die member, type;
    for (int ended = dwarf_child(whole, &member); !ended;
         ended = dwarf_siblingof(&member, &member)) {
        if (!is_stored(&member) || !wj_type_of(&member, &type))
            continue;
        const char *name = dwarf_diename(&member);
        wj_contents part =
            part_of(value, number_of(&member, DW_AT_data_member_location), wj_size_of(&type));
        if (!name && w->depth < DEEPEST_NESTING) {
            w->depth++;
            put_members(w, &type, part, before);
            w->depth--;
            continue;
        }
        fprintf(w->file, "%s%s = ", *before, name ? name : "");
        *before = ", ";
        if (number_of(&member, DW_AT_bit_size))
            put_bit_field(w, &member, &type, value);
        else
            put_value(w, &type, part);
    }
}

static void put_value(writer *w, Dwarf_Die *type, wj_contents value) {
    int tag = dwarf_tag(type);
    if (w->numbers_left <= 0 || w->depth >= DEEPEST_NESTING) {
        fputs("...", w->file);
        return;
    }
    w->depth++;
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type) {
        putc('{', w->file);
        put_members(w, type, value, &(const char *){""});
        putc('}', w->file);
    } else if (number_of(type, DW_AT_encoding) == DW_ATE_complex_float && is_known(value)) {
        size_t half = value.size / 2;
        for (size_t i = 0; i < 2; i++) {
            fputs(i ? ", " : "{", w->file);
            put_real(w->file, type, bits_of(part_of(value, i * half, half)), half);
        }
        putc('}', w->file);
    } else if (tag == DW_TAG_array_type) {
        put_array(w, type, value);
    } else {
        w->numbers_left--;
        if (is_known(value))
            put_scalar(w->file, type, value);
        else
            fputs(WJ_OPTIMISED_OUT, w->file);
        if (is_known(value) && (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
                                tag == DW_TAG_rvalue_reference_type))
            put_referent(w, type, bits_of(value));
    }
    w->depth--;
}
// NOLINTEND(misc-no-recursion)

void wj_put_value(FILE *file, const wj_lane_record *lane, Dwarf_Die *type, wj_contents contents) {
    put_value(&(writer){file, lane, MOST_NUMBERS, 0}, type, contents);
}
