// Runs generated kernels on the GPU and on the host. A kernel is a struct whose `phase<N>` works on
// one work-item's State. Between phases, work-items pass values by a shuffle, and then through LDS.
#pragma once
#include "../hip/check.h"

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;

// The generator keeps indexes within these.
constexpr u32 TABLE = 1 << 14, SLOTS = 8, SUMS = 16;
constexpr u32 GROUP = 128, GROUPS = 3, ITEMS = GROUP * GROUPS, RESULTS = 10;

struct Place {
    const u32 *table;
    u32 *slots; // Each work-item has SLOTS of its own.
    u32 *sums;  // Shared.
    u32 id, group, argument;
};

struct State {
    u32 w0, w1, w2, w3;
    u64 q0, q1;
    float f0, f1;
    double d0, d1;
};

// NaNs differ between machines, so none is ever seen as bits.
BOTH u32 bits(float x) {
    return x != x ? 1 : bits_as<u32>(x);
}

BOTH u64 bits(double x) {
    return x != x ? 1 : bits_as<u64>(x);
}

template <class T> BOTH i32 truncated(T x) {
    return x > T(-2e9) && x < T(2e9) ? i32(x) : 7;
}

template <class T> BOTH T least(T a, T b) {
    return a < b ? a : b;
}

template <class T> BOTH T most(T a, T b) {
    return a > b ? a : b;
}

template <class T> BOTH T load(const Place &p, u32 index) {
    T value;
    __builtin_memcpy(&value, reinterpret_cast<const T *>(p.table) + index, sizeof value);
    return value;
}

BOTH void accumulate(const Place &p, u32 index, u32 value) {
    __atomic_fetch_add(&p.sums[index % SUMS], value, __ATOMIC_RELAXED);
}

BOTH State first_state(const Place &p) {
    const u32 a = p.table[p.id], b = p.table[p.id + ITEMS];
    return {a,
            b >> 20,
            p.id,
            p.argument,
            u64(a) << 32 | b,
            p.id,
            float(i16(a)) / 64,
            1.5F,
            double(i32(b)) / 1024,
            -0.75};
}

BOTH void save(const State &s, u64 *results, u32 id) {
    const u64 all[RESULTS] = {s.w0, s.w1,       s.w2,       s.w3,       s.q0,
                              s.q1, bits(s.f0), bits(s.f1), bits(s.d0), bits(s.d1)};
    for (u32 i = 0; i < RESULTS; i++)
        results[i * ITEMS + id] = all[i];
}

template <class K>
__global__ __launch_bounds__(GROUP) void generated(const u32 *table, u32 *slots, u32 *sums,
                                                   u64 *results, u32 argument) {
    __shared__ u64 passed[GROUP];
    const Place p = {table, slots, sums, blockIdx.x * GROUP + threadIdx.x, blockIdx.x, argument};
    State s = first_state(p);
    K::phase0(p, s);
    s.w0 = __shfl(s.w1, int(s.w2 % 32), 32);
    K::phase1(p, s);
    passed[threadIdx.x] = s.q1;
    __syncthreads();
    s.q0 = passed[s.w3 % GROUP];
    K::phase2(p, s);
    save(s, results, p.id);
}

template <class K> void on_host(Place p, u64 *results) {
    static State states[ITEMS], before[ITEMS];
    for (u32 phase = 0; phase < 3; phase++) {
        memcpy(before, states, sizeof states);
        for (p.id = 0; p.id < ITEMS; p.id++) {
            p.group = p.id / GROUP;
            State &s = states[p.id];
            if (phase == 0) {
                s = first_state(p);
                K::phase0(p, s);
            } else if (phase == 1) {
                s.w0 = before[p.id / 32 * 32 + s.w2 % 32].w1;
                K::phase1(p, s);
            } else {
                s.q0 = before[p.group * GROUP + s.w3 % GROUP].q1;
                K::phase2(p, s);
                save(s, results, p.id);
            }
        }
    }
}

using Kernel = void (*)(const u32 *, u32 *, u32 *, u64 *, u32);

// The second argument breaks what compiled code may have assumed from the first.
inline void compare(const char *name, Kernel kernel, void (*reference)(Place, u64 *)) {
    static const auto table = random_words(TABLE);
    const Buffer<u32> gpu_table(table);
    for (const u32 argument : {5U, 0xfffffff3U}) {
        std::vector<u32> slots(size_t{SLOTS} * ITEMS), sums(SUMS);
        std::vector<u64> results(size_t{RESULTS} * ITEMS);
        const Buffer<u32> gpu_slots(slots), gpu_sums(sums);
        const Buffer<u64> gpu_results(results);
        kernel<<<GROUPS, GROUP>>>(gpu_table.data, gpu_slots.data, gpu_sums.data, gpu_results.data,
                                  argument);
        reference({table.data(), slots.data(), sums.data(), 0, 0, argument}, results.data());
        expect(name, gpu_results.read(), results);
        expect(name, gpu_slots.read(), slots);
        expect(name, gpu_sums.read(), sums);
    }
}
