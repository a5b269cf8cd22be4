// The GPU has no integer divider: these go through reciprocals and correction steps.
#include "expressions.h"

template <class T> BOTH T divisor(T b) {
    return b == 0 || (std::is_signed_v<T> && b == T(-1)) ? 7 : b;
}

int main() {
    EXACT(uint32_t, a / divisor(b));
    EXACT(uint32_t, a % divisor(b));
    EXACT(int32_t, a / divisor(b));
    EXACT(int32_t, a % divisor(b));
    EXACT(uint64_t, a / divisor(b));
    EXACT(int64_t, a % divisor(b));
    EXACT(int16_t, a / divisor(b));
    EXACT(uint8_t, a % divisor(b));
    EXACT(int32_t, a / 1000 + b % 7);
    EXACT(uint64_t, a / 1000003);
    return finish();
}
