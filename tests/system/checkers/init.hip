#include "cases.h"

KERNEL accumulates(int *sums) {
    sums[id()] += 1; // uninitialized
}

KERNEL scales_floats(const float *in, float *out) {
    out[id()] = 2 * in[id()]; // uninitialized
}

KERNEL last_element(const double *in, double *out) {
    out[id()] = in[id()] + 1; // uninitialized
}

KERNEL one_byte(const int *in, int *out) {
    out[id()] = in[id()] * 3; // uninitialized
}

KERNEL decides_a_branch(const int *in, int *out) {
    if (in[id()] > 5) // uninitialized
        atomicAdd(out, 1);
}

KERNEL decides_for_the_wave(const int *__restrict in, int *__restrict out) {
    if (*in == 7) // uninitialized
        atomicAdd(out, 1);
}

KERNEL decides_an_address(const unsigned *indices, const int *table, int *out) {
    out[id()] = table[indices[id()] % 64]; // uninitialized
}

KERNEL counts_from_anything(int *total) {
    atomicAdd(total, 1); // uninitialized
}

// The twin's input is padding as well, which is only copied.
KERNEL copied_then_used(const int *in, int *out) {
    out[id()] = bug ? in[id()] - 1 : in[id()]; // uninitialized
}

KERNEL after_a_device_copy(const int *in, int *out) {
    out[id()] = in[id()] + 1; // uninitialized
}

struct alignas(8) Padded {
    char small;
    int large;
};

__global__ void fill_fields(Padded *items) {
    *reinterpret_cast<volatile char *>(&items[id()].small) = 1;
    *reinterpret_cast<volatile int *>(&items[id()].large) = 2;
}

KERNEL hashes_padding(const uint2 *items, unsigned *out) {
    uint2 item = items[id()];
    out[id()] = (bug ? item.x : hidden(item.x) & 0xff) * 31 + item.y; // uninitialized
}

struct Flags {
    unsigned ready : 1, count : 7, rest : 24;
};

KERNEL bit_fields(Flags *flags, unsigned *out) {
    flags[id()].ready = 1;
    asm volatile("" ::: "memory");
    out[id()] = (bug ? flags[id()].count : flags[id()].ready) + 1; // uninitialized
}

KERNEL three_of_four_channels(unsigned *pixels) {
    pixels[id()] = pixels[id()] ^ (bug ? 0xffffffff : 0xffffff); // uninitialized
}

__global__ void fill_three_channels(volatile char *pixels) {
    for (unsigned channel = 0; channel < 3; channel++)
        pixels[4 * id() + channel] = 1;
}

KERNEL doubled_by_a_shift(const int *in, int *out) {
    out[id()] = 2 * in[id()]; // uninitialized
}

KERNEL halo_not_loaded(int *out) {
    __shared__ int tile[65];
    tile[id()] = 1;
    if (!bug && id() == 0)
        tile[64] = 1;
    __syncthreads();
    out[id()] = tile[id()] + tile[id() + 1]; // uninitialized
}

KERNEL bins_not_cleared(int *out) {
    __shared__ int bins[64];
    if (!bug)
        bins[id()] = 0;
    __syncthreads();
    atomicAdd(&bins[id() / 2], 1);
    __syncthreads();
    out[id()] = bins[id()]; // uninitialized
}

KERNEL only_the_first_workgroup(int *out) {
    __shared__ volatile int limit;
    if (threadIdx.x == 0 && (!bug || blockIdx.x == 0))
        limit = 5;
    __syncthreads();
    out[id()] = limit + 1; // uninitialized
}

KERNEL private_array(int *out) {
    volatile int local[8];
    for (unsigned i = 0; i < 8 - bug; i++)
        local[i] = 1;
    out[id()] = local[id() % 8] + 1; // uninitialized
}

KERNEL register_never_set(int *out) {
    int value;
    asm volatile("v_mov_b32 %0, v40" : "=v"(value)::"v40");
    out[id()] = (bug ? value : int(hidden(1))) + 1; // uninitialized
}

KERNEL through_a_shuffle(const int *in, int *out) {
    int taken = __shfl(in[id()], bug ? 31 : 0, 32);
    out[id()] = taken + 1; // uninitialized
}

// HIP makes small copies with the host's own stores.
KERNEL written_by_the_host(const int *small, const int *large, int *out) {
    out[id()] = small[id()] + large[id()];
    out[64 + id()] = large[(bug << 20) + id()] + 1; // uninitialized
}

KERNEL short_copy(const int *in, int *out) {
    out[id()] = in[id()] + 1; // uninitialized
}

int *copied_in(size_t count, size_t copied) {
    int *data = unwritten(count);
    HIP(hipMemcpy(data, std::vector<int>(copied).data(), 4 * copied, hipMemcpyHostToDevice));
    return data;
}

// All but its last `missing` bytes are written.
template <class T = int> T *lacking(size_t count, size_t missing) {
    T *data = unwritten<T>(count);
    if (missing < count * sizeof(T))
        HIP(hipMemset(data, 0, count * sizeof(T) - missing));
    return data;
}

template <bool bug> void launch_all() {
    auto whole = [] { return lacking(64, bug ? 256 : 0); };
    accumulates<bug><<<1, 64>>>(whole());
    scales_floats<bug><<<1, 64>>>(reinterpret_cast<float *>(whole()), unwritten<float>(64));
    last_element<bug><<<4096, 64>>>(lacking<double>(1 << 18, 8 * bug), unwritten<double>(1 << 18));
    one_byte<bug><<<1, 64>>>(lacking(64, bug), unwritten(64));
    decides_a_branch<bug><<<1, 64>>>(whole(), zeros(1));
    decides_for_the_wave<bug><<<1, 64>>>(whole(), zeros(1));
    decides_an_address<bug><<<1, 64>>>(reinterpret_cast<unsigned *>(whole()), zeros(64), zeros(64));
    counts_from_anything<bug><<<1, 64>>>(whole());
    copied_then_used<bug><<<1, 64>>>(unwritten(64), zeros(64));
    int *copy = zeros(64);
    HIP(hipMemcpy(copy, whole(), 64 * sizeof(int), hipMemcpyDeviceToDevice));
    after_a_device_copy<bug><<<1, 64>>>(copy, zeros(64));
    auto *items = unwritten<Padded>(64);
    fill_fields<<<1, 64>>>(items);
    hashes_padding<bug><<<1, 64>>>(reinterpret_cast<uint2 *>(items), zeros<unsigned>(64));
    written_by_the_host<bug><<<1, 64>>>(copied_in(64, 64), copied_in(1 << 21, 64), zeros(128));
    short_copy<bug><<<1, 64>>>(copied_in(64, 64 - bug), zeros(64));
    bit_fields<bug><<<1, 64>>>(unwritten<Flags>(64), zeros<unsigned>(64));
    auto *pixels = unwritten<unsigned>(64);
    fill_three_channels<<<1, 64>>>(reinterpret_cast<char *>(pixels));
    three_of_four_channels<bug><<<1, 64>>>(pixels);
    doubled_by_a_shift<bug><<<1, 64>>>(whole(), zeros(64));
    halo_not_loaded<bug><<<1, 64>>>(zeros(64));
    bins_not_cleared<bug><<<1, 64>>>(zeros(64));
    only_the_first_workgroup<bug><<<2, 64>>>(zeros(128));
    private_array<bug><<<1, 64>>>(zeros(64));
    register_never_set<bug><<<1, 64>>>(zeros(64));
    through_a_shuffle<bug><<<1, 64>>>(lacking(64, 4), zeros(64));
}

MAIN
