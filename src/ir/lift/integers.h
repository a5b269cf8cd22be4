// Integer arithmetic that several families share. Values have one or two dwords.
#pragma once

#include "ir/lift/lifter.h"

// A bitwise function is AND, OR or XOR, with any of these.
enum { WJ_INVERT_FIRST = 1 << 8, WJ_INVERT_SECOND = 1 << 9, WJ_INVERT_RESULT = 1 << 10 };

bool wj_is_signed(const wj_operand *operand);
// The width of one element.
unsigned wj_integer_width(const wj_operand *operand);

wj_value wj_bitwise(wj_lifter *l, wj_value a, wj_value b, uint32_t function);
wj_value wj_is_negative(wj_lifter *l, wj_value a);
// `width` bits from bit `offset`, extended. Both counts are taken modulo the width of `a`.
wj_value wj_extract_field(wj_lifter *l, wj_value a, wj_value offset, wj_value width,
                          bool is_signed);
// A dword with `count` bits from bit `first` replaced.
wj_value wj_insert(wj_lifter *l, wj_value old, unsigned first, unsigned count, wj_value field);

// Item `index` of those that fill `whole`, in the low bits of a dword.
wj_value wj_item(wj_lifter *l, wj_value whole, unsigned index, unsigned width);
// The reverse, for items that come in order and have no other bits set.
void wj_append_item(wj_lifter *l, wj_value *dwords, unsigned index, unsigned width, wj_value item);

// A source whose low 16 bits alone matter, without the work of extending them.
wj_value wj_unextended(wj_lifter *l, wj_value source);
// A dword, widened if the instruction's clamp needs sums and products that cannot wrap.
wj_value wj_with_headroom(wj_lifter *l, wj_value a);
// Applies the instruction's clamp, if it has one, to a result that was made from such values.
wj_value wj_saturate(wj_lifter *l, wj_value result);

// Meanings that scalar and vector instructions have in common.
wj_arithmetic wj_lift_move;
wj_arithmetic wj_lift_binary; // The argument is the operation.
