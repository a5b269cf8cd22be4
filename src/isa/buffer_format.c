#include "isa/buffer_format.h"

#include "isa/image_layouts.h"
#include "util/util.h"

#include <math.h>
#include <string.h>

enum { CHANNELS = 4, SELECT_BITS = 3, NUMBER_FORMAT_BIT = 12, DATA_FORMAT_BIT = 15 };
enum { SELECT_ONE = 1, SELECT_FIRST_CHANNEL = 4 };

// Each data format's channels, from the lowest bits up.
static const uint8_t channel_widths[16][CHANNELS] = {
    [1] = {8},
    [2] = {16},
    [3] = {8, 8},
    [4] = {32},
    [5] = {16, 16},
    [6] = {11, 11, 10},
    [7] = {10, 11, 11},
    [8] = {2, 10, 10, 10},
    [9] = {10, 10, 10, 2},
    [10] = {8, 8, 8, 8},
    [11] = {32, 32},
    [12] = {16, 16, 16, 16},
    [13] = {32, 32, 32},
    [14] = {32, 32, 32, 32},
};

const uint8_t *wj_channel_widths(unsigned data_format) {
    return channel_widths[data_format];
}

typedef struct {
    const uint8_t *widths;
    wj_number_format number;
} format;

__extension__ typedef _Float16 half;
__extension__ typedef unsigned __int128 element_bits;

typedef union {
    uint32_t bits;
    float f32;
    half f16;
} component;

// The unified formats count through the number formats that each data format has.
static unsigned number_formats_of(wj_target target, unsigned data_format) {
    enum {
        FIXED = 0x3f,
        ALL = FIXED | 1 << WJ_FLOAT,
        WIDE = 1 << WJ_UINT | 1 << WJ_SINT | 1 << WJ_FLOAT
    };
    enum { UNSCALED = FIXED & ~(1 << WJ_USCALED | 1 << WJ_SSCALED) };
    static const uint8_t sets[][16] = {
        {0, FIXED, ALL, FIXED, WIDE, ALL, ALL, ALL, FIXED, FIXED, FIXED, WIDE, ALL, WIDE, WIDE},
        {0, FIXED, ALL, FIXED, WIDE, ALL, 1 << WJ_FLOAT, 1 << WJ_FLOAT, UNSCALED, FIXED, FIXED,
         WIDE, ALL, WIDE, WIDE},
    };
    return sets[wj_facts[target].fewer_formats][data_format];
}

bool wj_format_split(wj_target target, unsigned unified, unsigned *data_format, unsigned *number) {
    for (*data_format = 0; *data_format < WJ_COUNT(channel_widths); ++*data_format) {
        unsigned numbers = number_formats_of(target, *data_format);
        for (; numbers; numbers &= numbers - 1) {
            *number = __builtin_ctz(numbers);
            if (--unified == 0)
                return true;
        }
    }
    *data_format = *number = 0;
    return false;
}

static unsigned format_width(wj_target target) {
    return wj_facts[target].fewer_formats ? 6 : 7;
}

static format format_of(wj_target target, uint32_t word3) {
    if (wj_facts[target].unified_formats) {
        unsigned data_format, number;
        wj_format_split(target, wj_field(word3, NUMBER_FORMAT_BIT, format_width(target)),
                        &data_format, &number);
        return (format){channel_widths[data_format], number};
    }
    return (format){channel_widths[wj_field(word3, DATA_FORMAT_BIT, 4)],
                    wj_field(word3, NUMBER_FORMAT_BIT, 3)};
}

static bool is_integer(wj_number_format number) {
    return number == WJ_UINT || number == WJ_SINT;
}

static bool is_signed(wj_number_format number) {
    return number == WJ_SNORM || number == WJ_SSCALED || number == WJ_SINT;
}

static int64_t extend(uint32_t bits, unsigned width, wj_number_format number) {
    bool negative = is_signed(number) && wj_field(bits, width - 1, 1);
    return (int64_t)wj_field(bits, 0, width) - (negative ? INT64_C(1) << width : 0);
}

static double largest(unsigned width, wj_number_format number) {
    return (double)wj_low_bits(width - is_signed(number));
}

static double real_of(uint32_t bits, bool halves) {
    component value = {bits};
    return halves ? (double)value.f16 : value.f32;
}

static uint32_t bits_of(double real, bool halves) {
    component value = {0};
    if (halves)
        value.f16 = (half)real;
    else
        value.f32 = (float)real;
    return value.bits;
}

// Floats of under 16 bits are halves with no sign and a shorter fraction.
static uint32_t from_channel(uint32_t bits, unsigned width, wj_number_format number, bool halves) {
    unsigned register_width = halves ? 16 : 32;
    if (number == WJ_FLOAT && width == register_width)
        return bits;
    if (number == WJ_FLOAT)
        return bits_of(real_of(width < 16 ? bits << (15 - width) : bits, width < 32), halves);
    int64_t whole = extend(bits, width, number);
    if (is_integer(number))
        return wj_field((uint64_t)whole, 0, register_width);
    bool normalised = number == WJ_UNORM || number == WJ_SNORM;
    return bits_of(normalised ? fmax(-1, (double)whole / largest(width, number)) : (double)whole,
                   halves);
}

static uint32_t to_float_channel(uint32_t bits, unsigned width, bool halves) {
    if (width == (halves ? 16 : 32))
        return bits;
    double real = real_of(bits, halves);
    if (width >= 16)
        return bits_of(real, width == 16);
    return real < 0 ? 0 : bits_of(real, true) >> (15 - width);
}

static uint32_t to_channel(uint32_t bits, unsigned width, wj_number_format number, bool halves) {
    if (number == WJ_FLOAT)
        return to_float_channel(bits, width, halves);
    double top = largest(width, number);
    double real =
        is_integer(number) ? (double)extend(bits, halves ? 16 : 32, number) : real_of(bits, halves);
    if (number == WJ_UNORM || number == WJ_SNORM)
        real *= top;
    double bottom = is_signed(number) ? -top - (number != WJ_SNORM) : 0;
    return isnan(real) ? 0 : (uint32_t)llrint(fmin(fmax(real, bottom), top));
}

unsigned wj_format_bytes(wj_target target, uint32_t word3) {
    const uint8_t *widths = format_of(target, word3).widths;
    return (widths[0] + widths[1] + widths[2] + widths[3]) / 8U;
}

void wj_format_unpack(wj_target target, uint32_t word3, const uint8_t *element, bool halves,
                      uint32_t out[4]) {
    format form = format_of(target, word3);
    uint32_t one = is_integer(form.number) ? 1 : bits_of(1, halves);
    uint32_t choices[SELECT_FIRST_CHANNEL + CHANNELS] = {[SELECT_ONE] = one};
    if (element) {
        uint32_t *channels = choices + SELECT_FIRST_CHANNEL;
        element_bits bits = 0;
        memcpy(&bits, element, wj_format_bytes(target, word3));
        channels[CHANNELS - 1] = one;
        for (unsigned i = 0; i < CHANNELS && form.widths[i]; i++) {
            unsigned width = form.widths[i];
            channels[i] =
                from_channel(wj_field((uint64_t)bits, 0, width), width, form.number, halves);
            bits >>= width;
        }
    }
    for (unsigned i = 0; i < CHANNELS; i++)
        out[i] = choices[wj_field(word3, SELECT_BITS * i, SELECT_BITS)];
}

bool wj_format_reads(wj_target target, uint32_t word3, unsigned index) {
    unsigned select = wj_field(word3, SELECT_BITS * index, SELECT_BITS);
    return select >= SELECT_FIRST_CHANNEL &&
           format_of(target, word3).widths[select - SELECT_FIRST_CHANNEL];
}

void wj_format_pack(wj_target target, uint32_t word3, const uint32_t in[4], unsigned components,
                    bool halves, uint8_t *element) {
    format form = format_of(target, word3);
    uint32_t missing = wj_image_layout_of(target)->repeats_first_component ? in[0] : 0;
    uint32_t choices[SELECT_FIRST_CHANNEL + CHANNELS] = {0};
    for (unsigned i = CHANNELS; i-- > 0;)
        choices[wj_field(word3, SELECT_BITS * i, SELECT_BITS)] = i < components ? in[i] : missing;
    element_bits bits = 0;
    for (unsigned i = 0, at = 0; i < CHANNELS && form.widths[i]; at += form.widths[i++]) {
        uint32_t channel =
            to_channel(choices[SELECT_FIRST_CHANNEL + i], form.widths[i], form.number, halves);
        bits |= (element_bits)wj_field(channel, 0, form.widths[i]) << at;
    }
    memcpy(element, &bits, wj_format_bytes(target, word3));
}

uint32_t wj_format_typed_mask(wj_target target) {
    return (uint32_t)wj_low_bits(NUMBER_FORMAT_BIT + format_width(target));
}

uint32_t wj_format_typed_bits(wj_target target, unsigned data_format, unsigned number) {
    uint32_t bits = wj_facts[target].unified_formats
                        ? data_format << NUMBER_FORMAT_BIT & wj_format_typed_mask(target)
                        : data_format << DATA_FORMAT_BIT | number << NUMBER_FORMAT_BIT;
    for (unsigned i = 0; i < CHANNELS; i++)
        bits |= (SELECT_FIRST_CHANNEL + i) << SELECT_BITS * i;
    return bits;
}
