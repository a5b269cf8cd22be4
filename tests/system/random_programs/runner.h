// Runs generated kernels on the GPU and on the host. A kernel is a struct whose `phase<N>` works on
// one work-item's State. Between phases, work-items pass values by a shuffle, and then through LDS.
//
// A kernel `repeats` when work-items differ only in ids that it does not read. Those then share a
// place in LDS and in the results, and add to it.
#pragma once
#include "launch.h"

using u8 = uint8_t;
using u16 = uint16_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;

// The generator keeps indexes within these.
constexpr u32 TABLE = 1 << 16, ITEMS = 2048, SLOTS = 8, SUMS = 16, RESULTS = 10;

struct Memory {
    const u32 *table;
    u32 *slots; // Each work-item has SLOTS of its own, ITEMS apart.
    u32 *sums;  // Shared.
    u64 *results;
};

struct Place {
    const u32 *table;
    u32 *slots, *sums;
    u32 slot_pitch;
    u32 id, group, sizes, argument;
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

BOTH u32 &slot(const Place &p, u32 index) {
    return p.slots[index % SLOTS * p.slot_pitch];
}

BOTH void accumulate(const Place &p, u32 index, u32 value) {
    __atomic_fetch_add(&p.sums[index % SUMS], value, __ATOMIC_RELAXED);
}

BOTH State first_state(const Place &p) {
    const u32 a = p.table[p.id], b = p.table[p.id + ITEMS];
    return {a,
            b >> 20,
            p.id,
            p.argument + p.sizes,
            u64(a) << 32 | b,
            p.id,
            float(i16(a)) / 64,
            1.5F,
            double(i32(b)) / 1024,
            -0.75};
}

// Work-items are numbered by workgroup, or by the rows of the whole grid.
template <class K> BOTH Place place(const Position &at, Memory m, u32 *own_slots, u32 argument) {
    u32 global[3], extent[3];
    for (u32 axis = 0; axis < 3; axis++) {
        global[axis] = at.group[axis] * at.block[axis] + at.thread[axis];
        extent[axis] = at.groups[axis] * at.block[axis];
    }
    const u32 group = flatten(at.group, at.groups);
    const u32 id = K::by_rows ? flatten(global, extent)
                              : group * volume(at.block) + flatten(at.thread, at.block);
    u32 *slots = K::repeats ? own_slots : m.slots + id;
    return {m.table, slots, m.sums, K::repeats ? 1 : ITEMS, id, group, at.sizes, argument};
}

// A work-item of the same workgroup. In a partial one, only those before it are sure to exist.
template <class K> BOTH u32 partner(const Position &at, u32 choice) {
    u32 id[3];
    for (u32 axis = 0; axis < 3; axis++)
        id[axis] = (choice >> 10 * axis) % (K::partial ? at.thread[axis] + 1 : at.block[axis]);
    return flatten(id, at.block);
}

template <class K, class T> BOTH void put(T &to, T value) {
    if constexpr (K::repeats)
        __atomic_fetch_add(&to, value, __ATOMIC_RELAXED);
    else
        to = value;
}

template <class K> BOTH void save(const State &s, const Place &p, Memory m) {
    const u64 all[RESULTS] = {s.w0, s.w1,       s.w2,       s.w3,       s.q0,
                              s.q1, bits(s.f0), bits(s.f1), bits(s.d0), bits(s.d1)};
    for (u32 i = 0; i < RESULTS; i++)
        put<K>(m.results[i * ITEMS + p.id], all[i]);
    for (u32 i = 0; K::repeats && i < SLOTS; i++)
        put<K>(m.slots[i * ITEMS + p.id], slot(p, i));
}

template <class K> __device__ inline void on_gpu(Memory m, const Shape &shape, u32 argument) {
    __shared__ u64 passed[K::largest];
    u32 own_slots[SLOTS] = {};
    const Position at = position<K>(shape, OnGpu<K::partial != 0>());
    const Place p = place<K>(at, m, own_slots, argument);
    u64 &mine = passed[flatten(at.thread, at.block)];
    if constexpr (K::repeats) {
        mine = 0;
        __syncthreads();
    }
    const u32 active = __builtin_popcount(u32(__ballot(1) >> (__lane_id() & 32)));
    State s = first_state(p);
    K::phase0(p, s);
    s.w0 = __shfl(s.w1, int(s.w2 % active), 32);
    K::phase1(p, s);
    put<K>(mine, s.q1);
    __syncthreads();
    s.q0 = passed[partner<K>(at, s.w3)];
    K::phase2(p, s);
    save<K>(s, p, m);
}

#define KERNEL(number)                                                                             \
    extern "C" __global__ __launch_bounds__(K##number::largest) void kernel##number(               \
        const u32 *table, u32 *slots, u32 *sums, u64 *results, Shape shape, u32 argument) {        \
        on_gpu<K##number>({table, slots, sums, results}, shape, argument);                         \
    }

template <class K> void on_host(Memory m, const std::vector<OnHost> &group, u32 argument) {
    static struct {
        Position at;
        Place p;
        State s;
        u32 own_slots[SLOTS], shuffled;
    } items[K::largest];
    u64 passed[K::largest] = {};
    const u32 count = group.size();
    for (u32 i = 0; i < count; i++) {
        auto &item = items[i] = {};
        item.at = position<K>(group[i].shape, group[i]);
        item.p = place<K>(item.at, m, item.own_slots, argument);
        item.s = first_state(item.p);
        K::phase0(item.p, item.s);
        item.shuffled = item.s.w1;
    }
    for (u32 i = 0; i < count; i++) {
        auto &item = items[i];
        const u32 first = i / 32 * 32;
        item.s.w0 = items[first + item.s.w2 % least(count - first, 32U)].shuffled;
        K::phase1(item.p, item.s);
        put<K>(passed[flatten(item.at.thread, item.at.block)], item.s.q1);
    }
    for (u32 i = 0; i < count; i++) {
        auto &item = items[i];
        item.s.q0 = passed[partner<K>(item.at, item.s.w3)];
        K::phase2(item.p, item.s);
        save<K>(item.s, item.p, m);
    }
}

using Reference = void (*)(Memory, const std::vector<OnHost> &, u32);

// The second launch breaks what compiled code may have assumed from the first.
inline void compare(const char *name, const Shape (&shapes)[2], Reference reference) {
    static const auto table = random_words(TABLE);
    Buffer<u32> gpu_table(table);
    for (u32 turn = 0; turn < 2; turn++) {
        Shape shape = shapes[turn];
        u32 argument = turn ? 0xfffffff3 : 5;
        std::vector<u32> slots(size_t{SLOTS} * ITEMS), sums(SUMS);
        std::vector<u64> results(size_t{RESULTS} * ITEMS);
        Buffer<u32> gpu_slots(slots), gpu_sums(sums);
        Buffer<u64> gpu_results(results);
        void *arguments[] = {&gpu_table.data,   &gpu_slots.data, &gpu_sums.data,
                             &gpu_results.data, &shape,          &argument};
        launch(name, shape, arguments);
        for (const auto &group : workgroups_of(shape))
            reference({table.data(), slots.data(), sums.data(), results.data()}, group, argument);
        expect(name, gpu_results.read(), results);
        expect(name, gpu_slots.read(), slots);
        expect(name, gpu_sums.read(), sums);
    }
}
