// Wide loads and stores, and the packed float instructions that vector types invite.
#include "check.h"

typedef float floats __attribute__((ext_vector_type(4)));

struct Record {
    floats position;
    uint3 cell;
    short2 pair;
    double2 weights;
};

BOTH Record step(Record r) {
    r.position = r.position.wzyx * r.position + 0.25f;
    r.cell = make_uint3(r.cell.y + r.pair.x, r.cell.z ^ r.cell.x, r.cell.x * 3);
    r.pair = make_short2(r.pair.y, -r.pair.x);
    r.weights = make_double2(r.weights.y * r.position.x, r.weights.x + r.position.w);
    return r;
}

__global__ void advance(Record *records) {
    records[global_id()] = step(records[global_id()]);
}

int main() {
    auto x = random_reals<float>(515, -4, 4);
    auto records = tabulate(512, [&](unsigned i) {
        return Record{{x[i], x[i + 1], x[i + 2], x[i + 3]},
                      make_uint3(mix(i), i, ~i),
                      make_short2(i, -7 * i),
                      make_double2(x[i] / 3.0, i)};
    });
    Buffer<Record> buffer(records);
    advance<<<4, 128>>>(buffer.data);
    expect("records", buffer.read(), tabulate(512, [&](unsigned i) { return step(records[i]); }));
    return finish();
}
