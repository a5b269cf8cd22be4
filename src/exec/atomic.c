#include "exec/atomic.h"

#include "util/util.h"

#include <math.h>

__extension__ typedef _Float16 half;

typedef union {
    uint64_t bits;
    double f64;
    float f32;
    half f16[2];
} number;

static double value_of(uint64_t bits, bool wide) {
    number n = {bits};
    return wide ? n.f64 : n.f32;
}

static uint64_t add_halves(uint64_t old, uint64_t data) {
    number a = {old}, b = {data}, sum = {0};
    for (unsigned i = 0; i < 2; i++)
        sum.f16[i] = (half)((float)a.f16[i] + (float)b.f16[i]);
    return sum.bits;
}

static uint64_t add_brain_floats(uint64_t old, uint64_t data) {
    uint64_t sums = 0;
    for (unsigned first = 0; first < 32; first += 16) {
        number a = {(old >> first & 0xffff) << 16}, b = {(data >> first & 0xffff) << 16}, sum = {0};
        sum.f32 = isnan(a.f32) ? a.f32 + 1 : a.f32 + b.f32; // The low half of such a NaN is zero.
        sums |= (sum.bits + 0x7fff + (sum.bits >> 16 & 1)) >> 16 << first;
    }
    return sums;
}

// A NaN loses to a number, and -0 is below +0.
static uint64_t pick_float(wj_access access, uint64_t old, uint64_t data) {
    bool smaller = access.atomic == WJ_ATOMIC_FMIN;
    double a = value_of(old, access.bytes == 8), b = value_of(data, access.bytes == 8);
    if (a == b)
        return smaller ? old | data : old & data;
    return (isnan(a) && !isnan(b)) || (smaller ? b < a : b > a) ? data : old;
}

uint64_t wj_atomic_combine(wj_access access, uint64_t old, uint64_t data, uint64_t data2) {
    bool wide = access.bytes == 8;
    bool signed_less = wide ? (int64_t)data < (int64_t)old : (int32_t)data < (int32_t)old;
    switch ((wj_atomic)access.atomic) {
    case WJ_ATOMIC_SWAP: return data;
    case WJ_ATOMIC_COMPARE_SWAP: return old == data2 ? data : old;
    case WJ_ATOMIC_ADD: return (old + data) & wj_low_bits(8U * access.bytes);
    case WJ_ATOMIC_SUB: return (old - data) & wj_low_bits(8U * access.bytes);
    case WJ_ATOMIC_REVERSE_SUB: return (data - old) & wj_low_bits(8U * access.bytes);
    case WJ_ATOMIC_MIN_S: return signed_less ? data : old;
    case WJ_ATOMIC_MIN_U: return WJ_MIN(old, data);
    case WJ_ATOMIC_MAX_S: return signed_less ? old : data;
    case WJ_ATOMIC_MAX_U: return WJ_MAX(old, data);
    case WJ_ATOMIC_AND: return old & data;
    case WJ_ATOMIC_OR: return old | data;
    case WJ_ATOMIC_XOR: return old ^ data;
    case WJ_ATOMIC_INCREMENT: return old >= data ? 0 : old + 1;
    case WJ_ATOMIC_DECREMENT: return old == 0 || old > data ? data : old - 1;
    case WJ_ATOMIC_MASK_OR: return (old & ~data) | data2;
    case WJ_ATOMIC_WRAP: return old >= data ? old - data : (uint32_t)(old + data2);
    case WJ_ATOMIC_SUB_CLAMP: return old - WJ_MIN(old, data);
    case WJ_ATOMIC_FADD:
        return wj_add_floats(access.bytes, access.flags & WJ_ACCESS_FLUSH, old, data);
    case WJ_ATOMIC_FMIN:
    case WJ_ATOMIC_FMAX: return pick_float(access, old, data);
    case WJ_ATOMIC_FCOMPARE_SWAP: return value_of(old, wide) == value_of(data2, wide) ? data : old;
    case WJ_ATOMIC_ADD_PACKED_F16: return add_halves(old, data);
    case WJ_ATOMIC_ADD_PACKED_BF16: return add_brain_floats(old, data);
    }
    return old;
}

uint64_t wj_atomic_apply(wj_access access, void *memory, uint64_t data, uint64_t data2) {
    if (access.atomic == WJ_ATOMIC_ADD)
        return wj_atomic_add(memory, access.bytes, data);
    uint64_t old;
    do {
        old = wj_atomic_load(memory, access.bytes);
    } while (
        !wj_atomic_replace(memory, access.bytes, old, wj_atomic_combine(access, old, data, data2)));
    return old;
}
