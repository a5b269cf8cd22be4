// Long dependent chains of integer work, where one wrong bit spoils the result.
#include "check.h"

BOTH uint32_t crc32(uint32_t word) {
    for (int bit = 0; bit < 32; bit++)
        word = word >> 1 ^ (0xedb88320 & -(word & 1));
    return word;
}

BOTH uint32_t add_rotate_xor(uint32_t seed) {
    uint32_t s[16], sum = 0;
    for (int i = 0; i < 16; i++)
        s[i] = seed * i + 0x61707865;
    for (int round = 0; round < 8; round++)
        for (int i = 0; i < 16; i++)
            s[i] = __builtin_rotateleft32(s[i] ^ (s[(i + 5) % 16] += s[(i + 11) % 16]), i + 7);
    for (uint32_t word : s)
        sum += word;
    return sum;
}

BOTH uint64_t modular_power(uint64_t base, uint32_t exponent) {
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base = base * base % 4294967291)
        if (exponent & 1)
            result = result * base % 4294967291;
    return result;
}

int main() {
    agree("crc32", 1000, [](unsigned i) { return crc32(i * 2654435761); });
    agree("add_rotate_xor", 1000, [](unsigned i) { return add_rotate_xor(i); });
    agree("modular_power", 1000, [](unsigned i) { return modular_power(mix(i), mix(~i)); });
    return finish();
}
