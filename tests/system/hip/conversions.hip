// Conversions between integers and floats of each width.
#include "expressions.h"

// Out of range, a conversion to an integer is undefined.
template <class T> BOTH T below(T x, double limit) {
    return std::fabs(x) < limit ? x : 0;
}

int main() {
    EXACT(int32_t, float(a));
    EXACT(uint32_t, float(a));
    EXACT(uint32_t, float(a >> 8 & 0xff) + float(b >> 24));
    EXACT(int32_t, double(a) + double(uint32_t(b)));
    EXACT(int64_t, float(a));
    EXACT(uint64_t, float(a));
    EXACT(int64_t, double(a));
    EXACT(float, double(a));
    EXACT(double, float(a));
    EXACT(float, int32_t(below(a, 0x1p31)));
    EXACT(float, uint32_t(std::fabs(below(a, 0x1p32))));
    EXACT(float, int64_t(below(a, 0x1p63)));
    EXACT(double, int32_t(below(a, 0x1p31)));
    EXACT(double, uint64_t(std::fabs(below(a, 0x1p64))));
    DEFINED_AS(float, __float2int_rn(below(a, 1e9)), int(rintf(below(a, 1e9))));
    return finish();
}
