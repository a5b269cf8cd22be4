// Each kernel lacks a barrier, and is right only because the waves of a workgroup run in step. A
// comment names the race that `--check race` must find on its line; "with" marks the other side.
// wavejit: --error-exitcode 0
#include "check.h"

constexpr unsigned ITEMS = 256, GROUPS = 5, ROUNDS = 6;
#define KERNEL __global__ void
#define ME unsigned(threadIdx.x)
#define MINE (data + blockIdx.x * ITEMS)
// Keeps the compiler from moving or joining accesses, and does nothing at run time.
#define THEN asm volatile("" ::: "memory")

KERNEL mirror_in_place(unsigned *data) {
    unsigned value = MINE[ITEMS - 1 - ME]; // with
    THEN;
    MINE[ME] = value; // global-race
}

KERNEL subtract_the_middle(unsigned *data) {
    unsigned own = MINE[ME];
    THEN;
    unsigned middle = MINE[ITEMS / 2]; // with
    THEN;
    MINE[ME] = own - middle; // global-race
}

// The wave that reads a word first is the one that overwrites it.
KERNEL subtract_the_first(unsigned *data) {
    unsigned own = MINE[ME];
    THEN;
    unsigned first = MINE[0]; // with
    THEN;
    MINE[ME] = own - first; // global-race
}

KERNEL reuse_the_first_row(unsigned *data) {
    __shared__ unsigned words[ITEMS];
    words[ME] = MINE[ME];
    __syncthreads();
    unsigned value = words[ME % 32]; // with
    THEN;
    words[ME] = value + ME; // lds-race
    __syncthreads();
    MINE[ME] = words[ITEMS - 1 - ME];
}

KERNEL transpose_tile(unsigned *data) {
    __shared__ unsigned tile[16][17];
    tile[ME / 16][ME % 16] = MINE[ME]; // with
    THEN;
    MINE[ME] = tile[ME % 16][ME / 16]; // lds-race
}

KERNEL running_sums(unsigned *data) {
    __shared__ unsigned sums[ITEMS];
    unsigned sum = MINE[ME];
#pragma nounroll
    for (unsigned reach = 1; reach < ITEMS; reach *= 2) {
        sums[ME] = sum; // with
        THEN;
        unsigned other = sums[(ME - reach) % ITEMS]; // lds-race
        THEN;
        sum += other * (ME >= reach);
    }
    MINE[ME] = sum;
}

// The barrier after the store is there, but not the one before the next round's.
KERNEL pass_round_a_ring(unsigned *data) {
    __shared__ unsigned ring[ITEMS];
    unsigned value = MINE[ME];
#pragma nounroll
    for (unsigned round = 0; round < ROUNDS; round++) {
        ring[ME] = value; // lds-race
        __syncthreads();
        value = ring[(ME + 100) % ITEMS] + round; // with
        THEN;
    }
    MINE[ME] = value;
}

// The compiler puts the load above the branch, so waves that skip the store jump backwards.
KERNEL broadcast_each_round(unsigned *data) {
    __shared__ unsigned word;
    unsigned sum = 0;
#pragma nounroll
    for (unsigned round = 0; round < gridDim.x; round++) {
        if (ME == 0)
            word = MINE[round]; // with
        THEN;
        sum += word; // lds-race
        THEN;
    }
    __syncthreads();
    MINE[ME] = sum;
}

KERNEL count_odd_values(unsigned *data) {
    __shared__ unsigned count;
    if (ME == 0)
        count = 0;
    __syncthreads();
    atomicAdd(&count, MINE[ME] & 1); // with
    THEN;
    MINE[ME] = count; // lds-race
}

template <class F> void check(const char *name, void (*kernel)(unsigned *), F element) {
    auto values = random_words(size_t(GROUPS) * ITEMS);
    Buffer<unsigned> data(values);
    kernel<<<GROUPS, ITEMS>>>(data.data);
    expect(name, data.read(), tabulate(values.size(), [&](unsigned at) -> unsigned {
               return element(&values[at - at % ITEMS], at % ITEMS);
           }));
}

#define CHECK(kernel, element)                                                                     \
    check(#kernel, kernel, [](const unsigned *in, unsigned i) { return element; })

unsigned sum_of(const unsigned *values, unsigned count, unsigned mask) {
    unsigned sum = 0;
    while (count--)
        sum += values[count] & mask;
    return sum;
}

int main() {
    CHECK(mirror_in_place, in[ITEMS - 1 - i]);
    CHECK(subtract_the_middle, in[i] - in[ITEMS / 2]);
    CHECK(subtract_the_first, in[i] - in[0]);
    CHECK(reuse_the_first_row, in[(ITEMS - 1 - i) % 32] + ITEMS - 1 - i);
    CHECK(transpose_tile, in[i % 16 * 16 + i / 16]);
    CHECK(running_sums, sum_of(in, i + 1, ~0u));
    CHECK(pass_round_a_ring, in[(i + 100 * ROUNDS) % ITEMS] + ROUNDS * (ROUNDS - 1) / 2);
    CHECK(broadcast_each_round, sum_of(in, GROUPS, ~0u));
    CHECK(count_odd_values, sum_of(in, ITEMS, 1));
    return finish();
}
