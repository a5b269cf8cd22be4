// 8-bit and 16-bit values, scalar and packed: sub-dword operands and sign extension.
#include "expressions.h"

typedef uint16_t ushorts __attribute__((ext_vector_type(2)));
typedef int16_t shorts __attribute__((ext_vector_type(2)));
typedef uint8_t bytes __attribute__((ext_vector_type(4)));

#define PACKED(V, expression)                                                                      \
    EXACT(uint32_t, ([](V x, V y, V z) { return bits_as<uint32_t>(V(expression)); })(              \
                        bits_as<V>(a), bits_as<V>(b), bits_as<V>(c)))

int main() {
    EXACT(int8_t, int8_t(a * b + c) - a);
    EXACT(uint8_t, (a + b + 1) / 2 - c);
    EXACT(int16_t, int16_t(std::max(a, b) - (c >> (a & 15))));
    EXACT(uint16_t, uint16_t(unsigned(a) * b + c));
    EXACT(uint32_t, (a >> 8 & 0xff) * (b >> 16) + int8_t(c >> 16));
    EXACT(uint32_t, (a & 0xff00ff) | (b >> 24 << 8) | (c << 24));
    PACKED(ushorts, x * y + z);
    PACKED(ushorts, (x - y.yx) << (z & 15));
    PACKED(shorts, (x > y ? x : y) >> (z & 15));
    PACKED(bytes, x.wzyx + y * z);
    return finish();
}
