// Converts between the bits of texels and their components, a host vector at a time. No channel
// crosses a dword.
#pragma once

#include "backend/cpu/handlers/image.h"
#include "backend/cpu/handlers/simd/vector.h"

enum { ALPHA = 3 };

WJ_INLINE vf32 splat_real(float value) {
    return (vf32){0} + value;
}

WJ_INLINE vf32 real_of(vi32 whole) {
    return __builtin_convertvector(whole, vf32);
}

WJ_INLINE vi32 limit(vi32 x, vi32 low, vi32 high) {
    x = (vi32)choose(x > high, (vu32)high, (vu32)x);
    return (vi32)choose(x < low, (vu32)low, (vu32)x);
}

// A NaN counts as 0.
WJ_INLINE vf32 limit_real(vf32 x, vf32 low, vf32 high) {
    x = (vf32)((vi32)x & (((vu32)x & INT32_MAX) <= (vu32)splat_real(__builtin_inff())));
    x = (vf32)choose(x > high, (vu32)high, (vu32)x);
    return (vf32)choose(x < low, (vu32)low, (vu32)x);
}

WJ_INLINE vf32 rounded(vf32 x, wj_rounding mode) {
    return (vf32)integral32((vu32)x, mode);
}

// It must fit.
WJ_INLINE vi32 whole_of(vf32 x, wj_rounding mode) {
    return __builtin_convertvector(rounded(x, mode), vi32);
}

WJ_INLINE bool holds_integers(const wj_texel_format *format) {
    return format->number == WJ_UINT || format->number == WJ_SINT;
}

WJ_INLINE vu32 one_of(const wj_texel_format *format) {
    return holds_integers(format) ? splat(1) : (vu32)splat_real(1);
}

WJ_INLINE unsigned first_bit_of(const wj_texel_format *format, unsigned channel) {
    unsigned first = 0;
    for (unsigned i = 0; i < channel; i++)
        first += format->widths[i];
    return first;
}

static inline vu32 from_srgb(vu32 bytes) {
    const float *values = wj_srgb_values();
    vf32 linear = {0};
    for (unsigned i = 0; i < WJ_WIDTH; i++)
        linear[i] = values[bytes[i]];
    return (vu32)linear;
}

// Floats of under 16 bits are halves with no sign and a shorter fraction.
WJ_INLINE vu32 unpack_channel(const wj_texel_format *format, const vu32 *texel, unsigned channel) {
    unsigned first = first_bit_of(format, channel), width = format->widths[channel];
    vu32 at_top = texel[first / 32] << (32 - first % 32 - width), bits = at_top >> (32 - width);
    vi32 extended = (vi32)at_top >> (32 - width);
    if (format->number == WJ_SRGB && channel != ALPHA)
        return from_srgb(bits);
    switch (format->number) {
    case WJ_UINT: return bits;
    case WJ_SINT: return (vu32)extended;
    case WJ_USCALED: return (vu32)real_of((vi32)bits);
    case WJ_SSCALED: return (vu32)real_of(extended);
    case WJ_FLOAT: return width == 32 ? bits : from_half(width < 16 ? bits << (15 - width) : bits);
    case WJ_SNORM: {
        int32_t top = (int32_t)wj_low_bits(width - 1);
        return (vu32)(real_of(extended - (extended < -top)) / (float)top);
    }
    default: return (vu32)(real_of((vi32)bits) / (float)wj_low_bits(width));
    }
}

WJ_INLINE vu32 unpack_component(const wj_texel_format *format, const vu32 *texel,
                                unsigned component) {
    unsigned select = format->selects[component];
    if (select >= WJ_GIVES_CHANNEL)
        return unpack_channel(format, texel, select - WJ_GIVES_CHANNEL);
    return select == WJ_GIVES_ONE ? one_of(format) : splat(0);
}

WJ_INLINE vu32 to_fixed_point(vu32 value, float bottom, float top, float scale) {
    return (vu32)whole_of(limit_real((vf32)value * scale, splat_real(bottom), splat_real(top)),
                          WJ_ROUND_NEAREST);
}

// Everything saturates. Bits above the channel's are left over.
WJ_INLINE vu32 to_channel(wj_number_format number, unsigned width, vu32 value) {
    uint32_t top = (uint32_t)wj_low_bits(width), most = top / 2;
    switch (number) {
    case WJ_UINT: return choose(value > top, splat(top), value);
    case WJ_SINT: return (vu32)limit((vi32)value, (vi32)splat(~most), (vi32)splat(most));
    case WJ_USCALED: return to_fixed_point(value, 0, (float)top, 1);
    case WJ_SSCALED: return to_fixed_point(value, -(float)most - 1, (float)most, 1);
    case WJ_SNORM: return to_fixed_point(value, -(float)most, (float)most, (float)most);
    case WJ_FLOAT:
        if (width >= 16)
            return width == 32 ? value : to_half(value);
        return choose((vf32)value < 0, splat(0), to_half(value) >> (15 - width));
    default: return to_fixed_point(value, 0, (float)top, (float)top);
    }
}

// A channel takes the first component that would read it, or else 0.
WJ_INLINE void pack_texel(const wj_texel_format *format, const vu32 *components, vu32 *texel) {
    unsigned taken = 0;
    for (unsigned i = 0; i < WJ_COMPONENTS; i++)
        texel[i] = splat(0);
    for (unsigned i = 0; i < WJ_COMPONENTS; i++) {
        unsigned channel = format->selects[i] - (unsigned)WJ_GIVES_CHANNEL;
        if (channel >= WJ_COMPONENTS || taken >> channel & 1)
            continue;
        unsigned first = first_bit_of(format, channel), width = format->widths[channel];
        vu32 bits = to_channel(format->number, width, components[i]);
        texel[first / 32] |= (bits & (uint32_t)wj_low_bits(width)) << first % 32;
        taken |= 1U << channel;
    }
}

// These two are for registers that hold components of 16 bits.
WJ_INLINE vu32 shorten(const wj_texel_format *format, vu32 component) {
    return holds_integers(format) ? component & UINT16_MAX : to_half(component);
}

WJ_INLINE vu32 lengthen(const wj_texel_format *format, vu32 bits) {
    if (format->number == WJ_SINT)
        return (vu32)((vi32)(bits << 16) >> 16);
    return format->number == WJ_UINT ? bits : from_half(bits);
}
