// A lane's aligned 8 or 16 bytes move in one piece, whatever shape the wave's addresses have.
// Workgroups on other host threads race to fill records whose words are all alike.
// wavejit: --threads 2
#include "check.h"

enum Shape { same, adjacent, reversed, spread, few_lanes, partly_shared, shapes };
const unsigned lanes = 64, spacing = 37, rounds = 400;

template <class Record> __global__ void race(Record *records, unsigned *torn, Shape shape) {
    __shared__ Record shared[lanes];
    unsigned lane = threadIdx.x, seen = 0;
    Record *places[shapes] = {records,
                              records + lane,
                              records + (lane ^ 7),
                              records + lane * spacing,
                              records + lane,
                              lane % 2 ? shared + lane : records};
    Record *place = places[shape];
    shared[lane] = 0;
    if (shape == few_lanes && lane % 5)
        return;
    for (unsigned round = 0; round < rounds; round++) {
        Record record = *(volatile Record *)place;
        seen |= record.x ^ record[sizeof record / 4 - 1];
        *(volatile Record *)place = Record(blockIdx.x * rounds + round);
    }
    if (seen)
        torn[shape] = 1;
}

template <int words> void check_records(const char *what) {
    using Record = unsigned __attribute__((ext_vector_type(words)));
    const std::vector<unsigned> none(shapes);
    Buffer<unsigned> records(std::vector<unsigned>(words * lanes * spacing)), torn(none);
    for (int shape = 0; shape < shapes; shape++)
        race<<<64, lanes>>>((Record *)records.data, torn.data, Shape(shape));
    expect(what, torn.read(), none);
}

int main() {
    check_records<2>("shapes that tore 8 bytes");
    check_records<4>("shapes that tore 16 bytes");
    return finish();
}
