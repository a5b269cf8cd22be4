#include "cases.h"

KERNEL one_past_the_end(int *data, unsigned count) {
    if (id() < count + bug)
        data[id()] = 1; // out-of-bounds
}

KERNEL read_past_the_end(const int *in, int *out, unsigned count) {
    if (id() + !bug < count)
        out[id()] = in[id() + 1]; // out-of-bounds
}

KERNEL one_byte_too_many(char *text, unsigned length) {
    if (id() < length + bug)
        text[id()] = 'x'; // out-of-bounds
}

KERNEL last_dword_straddles(const char *bytes, int *out, unsigned length) {
    if (4 * id() + (bug ? 1 : 4) <= length)
        out[id()] = reinterpret_cast<const int *>(bytes)[id()]; // out-of-bounds
}

KERNEL vector_tail(float4 *data, unsigned floats) {
    if (4 * id() + (bug ? 1 : 4) <= floats)
        data[id()] = make_float4(1, 2, 3, 4); // out-of-bounds
}

KERNEL before_the_start(const int *in, int *out) {
    if (id() || bug)
        out[id()] = in[int(id()) - 1]; // out-of-bounds
}

KERNEL wrong_pitch(short *image, unsigned width) {
    image[threadIdx.y * (width + bug) + threadIdx.x] = 7; // out-of-bounds
}

KERNEL atomic_past_the_end(int *bins, unsigned count) {
    atomicAdd(&bins[id() % (count + bug)], 1); // out-of-bounds
}

KERNEL uniform_past_the_end(const int *__restrict in, int *__restrict out, unsigned count) {
    out[id()] = in[count - !bug]; // out-of-bounds
}

KERNEL late_in_a_loop(int *data, unsigned count) {
    for (unsigned i = id(); i < count + bug; i += blockDim.x * gridDim.x)
        data[i] = int(i); // out-of-bounds
}

KERNEL whole_page(int *data, unsigned count) {
    data[count - 64 + bug + id()] = 1; // out-of-bounds
}

KERNEL pinned_overrun(int *data, unsigned count) {
    if (id() < count + bug)
        data[id()] = 1; // out-of-bounds
}

KERNEL write_after_free(int *data) {
    data[id()] = 1; // use-after-free
}

KERNEL read_after_free(const int *in, int *out) {
    out[id()] = in[id()]; // use-after-free
}

KERNEL large_after_free(int *data) {
    atomicAdd(&data[1000 * id()], 1); // use-after-free
}

KERNEL lds_write(int *out) {
    __shared__ int tile[64];
    tile[hidden(id() + bug)] = 1; // lds-overrun
    __syncthreads();
    out[id()] = tile[1 + id() % 63];
}

KERNEL lds_read(int *out) {
    __shared__ int tile[64];
    tile[id()] = 1;
    __syncthreads();
    out[id()] = tile[hidden(id() + bug)]; // lds-overrun
}

KERNEL dynamic_lds(char *out) {
    extern __shared__ char bytes[];
    bytes[id()] = 1; // lds-overrun
    __syncthreads();
    out[id()] = bytes[id() / 2];
}

KERNEL scratch_write(int *out) {
    volatile int local[32];
    local[0] = 0;
    local[hidden(bug ? 48 : 31)] = 1; // scratch-overrun
    out[id()] = local[0];
}

KERNEL scratch_read(int *out) {
    volatile int local[32];
    local[31] = 1;
    out[id()] = local[hidden(bug ? 48 : 31)]; // scratch-overrun
}

struct Table {
    int entries[16];
};

KERNEL argument_index(int *out, unsigned index, Table table) {
    out[id()] = table.entries[index]; // argument-overrun
}

// Each has a neighbour on either side, in whichever order they are linked.
__device__ int guard_before[64], counts[64], guard_between[64], weights[64], guard_after[64];
__constant__ float first_factors[64] = {1}, factors[64] = {2}, last_factors[64] = {3};

__global__ void use_guards(float *out) {
    guard_before[id()] = guard_between[id()] + guard_after[id()];
    out[id()] = first_factors[id()] + last_factors[id()];
}

KERNEL variable_write(unsigned count) {
    if (id() < count + bug)
        counts[id()] = 1; // out-of-bounds
}

KERNEL variable_in_a_loop(unsigned count) {
    for (unsigned i = id(); i < count + bug; i += 16)
        atomicAdd(&weights[i], 1); // out-of-bounds
}

KERNEL one_variable_write(unsigned last) {
    counts[last + bug] = 1; // out-of-bounds
}

// The compiler folds each index into an address, which may then be that of the variable before.
__device__ int early[64], later[64], latest[64];
KERNEL folded_indices(size_t first) {
    size_t i = first + id();
    early[i - 64] = 1;
    later[i - 64] = 2;
    latest[i - 64] = 3;
}

KERNEL constant_read(float *out, unsigned count) {
    out[id()] = factors[id() % (count + bug)]; // out-of-bounds
}

template <bool bug> int *freed_if(size_t count) {
    int *data = zeros(count);
    if (bug)
        HIP(hipFree(data)); // freed
    return data;
}

template <bool bug> void launch_all() {
    int *out = zeros(256), *pinned;
    HIP(hipHostMalloc(&pinned, 100 * sizeof(int)));
    one_past_the_end<bug><<<2, 64>>>(zeros(100), 100);
    read_past_the_end<bug><<<2, 64>>>(zeros(100), out, 100);
    one_byte_too_many<bug><<<1, 64>>>(zeros<char>(13), 13);
    last_dword_straddles<bug><<<1, 64>>>(zeros<char>(103), out, 103);
    vector_tail<bug><<<1, 64>>>(reinterpret_cast<float4 *>(zeros(50)), 50);
    before_the_start<bug><<<1, 64>>>(zeros(64), out);
    wrong_pitch<bug><<<1, dim3(16, 16)>>>(zeros<short>(256), 16);
    atomic_past_the_end<bug><<<4, 64>>>(zeros(10), 10);
    uniform_past_the_end<bug><<<1, 64>>>(zeros(10), out, 10);
    late_in_a_loop<bug><<<4, 256>>>(zeros(3000001), 3000001);
    whole_page<bug><<<1, 64>>>(zeros(1024), 1024);
    pinned_overrun<bug><<<2, 64>>>(pinned, 100);
    write_after_free<bug><<<1, 64>>>(freed_if<bug>(64));
    int *stale = freed_if<bug>(64);
    read_after_free<bug><<<1, 64>>>(stale, zeros(64));
    large_after_free<bug><<<1, 64>>>(freed_if<bug>(1 << 20));
    lds_write<bug><<<1, 64>>>(out);
    lds_read<bug><<<1, 64>>>(out);
    dynamic_lds<bug><<<1, 64, 64 - bug>>>(zeros<char>(64));
    scratch_write<bug><<<1, 64>>>(out);
    scratch_read<bug><<<1, 64>>>(out);
    variable_write<bug><<<1, 128>>>(64);
    variable_in_a_loop<bug><<<1, 16>>>(64);
    one_variable_write<bug><<<1, 1>>>(63);
    folded_indices<bug><<<1, 64>>>(64);
    constant_read<bug><<<1, 128>>>(zeros<float>(128), 64);
    argument_index<bug><<<1, 64>>>(out, bug ? 120 : 15, Table{});
}

MAIN
