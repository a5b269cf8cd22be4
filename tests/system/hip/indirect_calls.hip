// Function pointers and virtual calls whose target differs between lanes.
#include "check.h"

#define CALLED __host__ __device__ __attribute__((noinline))

struct Triple {
    unsigned x, y, z;
};

CALLED Triple rotate(Triple t) {
    return {t.y, t.z, t.x};
}
CALLED Triple blend(Triple t) {
    return {t.x + t.y, t.y ^ t.z, mix(t.z)};
}
CALLED Triple scale(Triple t) {
    return {t.x * 3, t.y * 5, t.z * 7};
}

BOTH Triple through_pointers(unsigned seed) {
    Triple (*volatile steps[])(Triple) = {rotate, blend, scale};
    Triple t = {seed, 1, 2};
    for (unsigned i = 0; i < 6; i++)
        t = steps[mix(seed + i) % 3](t);
    return t;
}

struct Shape {
    unsigned size = 0;
    CALLED virtual unsigned area() const {
        return size * size;
    }
};

struct Triangle : Shape {
    CALLED unsigned area() const override {
        return size * (size + 1) / 2;
    }
};

BOTH unsigned through_vtable(unsigned seed) {
    Shape square;
    Triangle triangle;
    Shape *volatile shape = mix(seed) & 1 ? &square : &triangle;
    shape->size = seed;
    return shape->area();
}

int main() {
    agree("pointers", 500, [](unsigned i) { return through_pointers(i); });
    agree("virtual", 500, [](unsigned i) { return through_vtable(i); });
    return finish();
}
