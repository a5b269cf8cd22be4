// Each lane interprets a different program: a divergent switch, and irreducible control flow.
#include "check.h"

BOTH unsigned interpret(unsigned seed) {
    unsigned x = seed, y = 1;
    for (unsigned pc = 0; pc < 40; pc++) {
        switch (mix(seed * 64 + pc) % 9) {
        case 0: x += y; break;
        case 1: y ^= x >> 3; [[fallthrough]];
        case 2: x *= 5; break;
        case 3: pc += x & 3; break;
        case 4: y = x - y; break;
        case 5: x = x / (y % 13 + 1); break;
        case 6:
            if (x % 16 == 0)
                return y;
            break;
        default: y += pc;
        }
    }
    return x ^ y;
}

BOTH unsigned two_entries(unsigned x) {
    unsigned fuel = x % 13;
    if (x & 16)
        goto second;
first:
    x = x * 3 + 1;
second:
    x ^= x >> 5;
    if (fuel--)
        goto first;
    return x;
}

int main() {
    agree("interpret", 1500, [](unsigned i) { return interpret(i); });
    agree("two_entries", 1500, [](unsigned i) { return two_entries(mix(i)); });
    return finish();
}
