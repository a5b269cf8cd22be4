// Each array has a neighbour, so that an overrun stays in private memory. They are too large for
// registers.
#include "cases.h"

enum { N = 300 };

// Gives the arrays their places in memory, and leaves them written.
__device__ __attribute__((noinline)) void prepare(int *first, int *second, int *third) {
    for (int i = 0; i < N; i++)
        first[i] = second[i] = third[i] = i;
}

#define ARRAYS                                                                                     \
    int low[N], middle[N], high[N];                                                                \
    prepare(low, middle, high)

KERNEL uniform_write(int *out, int last) {
    ARRAYS;
    middle[last + bug] = 1; // scratch-overrun
    out[id()] = low[id()] + middle[id()] + high[id()];
}

KERNEL one_lane_reads(int *out, int last) {
    ARRAYS;
    out[id()] = middle[last - id() + bug]; // scratch-overrun
}

KERNEL before_the_start(int *out, int first) {
    ARRAYS;
    middle[first + int(id()) - bug] += 2; // scratch-overrun
    out[id()] = low[id()] + middle[id()] + high[id()];
}

KERNEL in_a_loop(int *out, int count) {
    ARRAYS;
    for (int i = 0; i < count + bug; i++)
        middle[i] = out[i]; // scratch-overrun
    out[N + 1 + id()] = low[id()] + middle[id()] + high[id()];
}

KERNEL in_two_dimensions(int *out, int row) {
    int low[N], table[N / 10][10], high[N];
    prepare(low, table[0], high);
    out[id()] = table[row + bug][id() % 10]; // scratch-overrun
}

// These reach several arrays from one place, and rightly. There is no `?:`, after which LLVM 17
// at -O0 reloads registers before it restores EXEC.
__device__ inline int through_a_parameter(const int *middle, int index) {
    return middle[index];
}

struct Holder {
    int *middle;
};

KERNEL by_other_names(int *out, int last) {
    ARRAYS;
    int *rows[] = {low, high, middle}, *chosen = rows[id() & 1], sum = 0;
    Holder holder = {chosen};
    holder.middle[id()] = through_a_parameter(high, id()) + chosen[last];
    rows[id() % 3][last] = *rows[hidden(1)];
    *rows[id() % 2] = 4;
    void *untyped[] = {low, high + 1};
    *(int *)untyped[id() % 2] = 5;
    for (int i = 0; i <= 2 * last + 1; i += 7) {
        if (i <= last)
            sum += low[i];
        else
            sum += high[i - N];
    }
    int first = middle[id()];
    for (int i = 0; i < last; i++)
        out[id()] += high[last - id()] * first;
    {
        int *low = chosen;
        low[hidden(last)] = sum;
    }
    out[id()] += low[id()] + middle[last] + high[id()];
}

template <bool bug> __device__ __attribute__((noinline)) int in_a_function(int last) {
    ARRAYS;
    int value = middle[last - id() + bug]; // in a function
    prepare(low, middle, high);
    return value + high[value % N];
}

template <bool bug> __global__ void calls(int *out, int last) {
    ARRAYS;
    out[id()] = in_a_function<bug>(last) + low[id()];
}

template <bool bug> void launch_all() {
    int *out = zeros(2 * N);
    uniform_write<bug><<<1, 64>>>(out, N - 1);
    one_lane_reads<bug><<<1, 64>>>(out, N - 1);
    before_the_start<bug><<<1, 64>>>(out, 0);
    in_a_loop<bug><<<1, 64>>>(out, N);
    in_two_dimensions<bug><<<1, 64>>>(out, N / 10 - 1);
    by_other_names<bug><<<1, 64>>>(out, N - 1);
    calls<bug><<<1, 64>>>(out, N - 1);
}

MAIN
