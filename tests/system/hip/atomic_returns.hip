// What atomics return: each ticket is drawn once, and exchanges lose no value.
#include "check.h"

constexpr unsigned count = 40 * 256;

__global__ void draw(unsigned *counter, unsigned *tickets, unsigned *slot, unsigned *displaced) {
    tickets[global_id()] = atomicAdd(counter, 1);
    displaced[global_id()] = atomicExch(slot, global_id() + 1);
}

std::vector<unsigned> sorted(std::vector<unsigned> values) {
    std::sort(values.begin(), values.end());
    return values;
}

int main() {
    Buffer<unsigned> counter(1), tickets(count), displaced(count + 1);
    draw<<<40, 256>>>(counter.data, tickets.data, displaced.data + count, displaced.data);
    auto identity = [](unsigned i) { return i; };
    expect("counter", counter.read(), {count});
    expect("tickets", sorted(tickets.read()), tabulate(count, identity));
    expect("exchanges", sorted(displaced.read()), tabulate(count + 1, identity));
    return finish();
}
