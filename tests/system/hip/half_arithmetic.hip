// Half precision, scalar and packed. The host computes exactly in double, then rounds once.
#include "expressions.h"

typedef _Float16 halves __attribute__((ext_vector_type(2)));

double value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

float rounded(long double x) {
    if (x == 0 || !std::isfinite(x))
        return x;
    int step = std::max(ilogbl(x), -14) - 10;
    x = ldexpl(rintl(ldexpl(x, -step)), step);
    return fabsl(x) > 65504 ? copysignl(INFINITY, x) : x;
}

#define HALF(x) bits_as<_Float16>(uint16_t(mix(x)))
#define PAIR(x) bits_as<halves>(mix(x))
#define LOW(x) value(mix(x))
#define HIGH(x) value(mix(x) >> 16)

__device__ float sum(halves pair) {
    return float(pair.x) + float(pair.y);
}

int main() {
    DEFINED_AS(uint32_t, float(HALF(a)), float(LOW(a)));
    DEFINED_AS(float, float(_Float16(a)), rounded(a));
    DEFINED_AS(uint32_t, float(_Float16(HALF(a) - HALF(b))), rounded(LOW(a) - LOW(b)));
    DEFINED_AS(uint32_t, float(_Float16(HALF(a) * HALF(b))), rounded(LOW(a) * LOW(b)));
    DEFINED_AS(uint32_t, float(__builtin_fmaf16(HALF(a), HALF(b), HALF(c))),
               rounded(fmal(LOW(a), LOW(b), LOW(c))));
    DEFINED_AS(uint32_t, HALF(a) < HALF(b), LOW(a) < LOW(b));
    DEFINED_AS(uint32_t, float(__builtin_floorf16(HALF(a))), float(floor(LOW(a))));
    DEFINED_AS(int16_t, float(_Float16(a)), rounded(a));
    DEFINED_AS(uint32_t, sum(PAIR(a) + PAIR(b)),
               rounded(LOW(a) + LOW(b)) + rounded(HIGH(a) + HIGH(b)));
    DEFINED_AS(uint32_t, sum(PAIR(a).yx * -PAIR(b)),
               rounded(HIGH(a) * -LOW(b)) + rounded(LOW(a) * -HIGH(b)));
    DEFINED_AS(uint32_t, fmaf(PAIR(a).y, HALF(b), HALF(c)), fmaf(HIGH(a), LOW(b), LOW(c)));
    return finish();
}
