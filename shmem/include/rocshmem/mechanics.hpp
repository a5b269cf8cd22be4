// How threads move data and meet. The arguments have been checked: by device.hpp for a program's
// kernels, and by the host for the library's own.
#pragma once
#include "layout.h"

// Each translation unit has its own. rocshmem_hipmodule_init finds a module's by name, but units
// of relocatable code are linked together, and HIP 5.7 refuses one variable from two of them.
#ifdef __CLANG_RDC__
static __constant__ rocshmem::rocshmemx_state_t rocshmemx_state;
#else
extern "C" {
__constant__ __attribute__((weak)) rocshmem::rocshmemx_state_t rocshmemx_state;
}
#endif

namespace rocshmem {
namespace detail {

// The threads that share one piece of work.
struct Crew {
    size_t rank, size;
};

__device__ static inline Crew crew_of(int mode) {
    if (mode & ROCSHMEMX_WG)
        return {threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z),
                blockDim.x * blockDim.y * blockDim.z};
    if (mode & ROCSHMEMX_WAVE) {
        uint64_t active = __ballot(1), below = (uint64_t(1) << __lane_id()) - 1;
        return {size_t(__popcll(active & below)), size_t(__popcll(active))};
    }
    return {0, 1};
}

// Afterwards, what any thread of the crew has written is visible to all PEs.
__device__ static inline void gather(int mode) {
    __threadfence_system();
    if (mode & ROCSHMEMX_WG)
        __syncthreads();
    else if (mode & ROCSHMEMX_WAVE)
        __builtin_amdgcn_wave_barrier();
}

template <class T> __device__ static inline T *on_pe(T *address, int world_pe) {
    return (T *)(rocshmemx_state.heaps[world_pe] + ((const char *)address - rocshmemx_state.heap));
}

template <class Unit>
__device__ static inline size_t copy_units(Crew crew, void *to, const void *from, size_t bytes) {
    typedef Unit Aliasing __attribute__((may_alias));
    for (size_t i = crew.rank; i < bytes / sizeof(Unit); i += crew.size)
        static_cast<Aliasing *>(to)[i] = static_cast<const Aliasing *>(from)[i];
    return bytes - bytes % sizeof(Unit);
}

__device__ static inline void copy(Crew crew, void *to, const void *from, size_t bytes) {
    typedef uint32_t Quad __attribute__((vector_size(16)));
    uintptr_t either = uintptr_t(to) | uintptr_t(from);
    size_t done = either % 16 == 0  ? copy_units<Quad>(crew, to, from, bytes)
                  : either % 4 == 0 ? copy_units<uint32_t>(crew, to, from, bytes)
                                    : 0;
    copy_units<char>(crew, (char *)to + done, (const char *)from + done, bytes - done);
}

__device__ static inline uint64_t load(const void *at, int size) {
    switch (size) {
    case 1: return __atomic_load_n((const uint8_t *)at, __ATOMIC_RELAXED);
    case 2: return __atomic_load_n((const uint16_t *)at, __ATOMIC_RELAXED);
    case 4: return __atomic_load_n((const uint32_t *)at, __ATOMIC_RELAXED);
    default: return __atomic_load_n((const uint64_t *)at, __ATOMIC_RELAXED);
    }
}

__device__ static inline void store(void *at, int size, uint64_t bits) {
    switch (size) {
    case 1: return __atomic_store_n((uint8_t *)at, bits, __ATOMIC_RELAXED);
    case 2: return __atomic_store_n((uint16_t *)at, bits, __ATOMIC_RELAXED);
    case 4: return __atomic_store_n((uint32_t *)at, bits, __ATOMIC_RELAXED);
    default: return __atomic_store_n((uint64_t *)at, bits, __ATOMIC_RELAXED);
    }
}

template <class T> __device__ static inline T modify(int operation, T *at, T operand, T expected) {
    switch (operation) {
    case ROCSHMEMX_SWAP: return __atomic_exchange_n(at, operand, __ATOMIC_SEQ_CST);
    case ROCSHMEMX_ADD: return __atomic_fetch_add(at, operand, __ATOMIC_SEQ_CST);
    case ROCSHMEMX_AND: return __atomic_fetch_and(at, operand, __ATOMIC_SEQ_CST);
    case ROCSHMEMX_OR: return __atomic_fetch_or(at, operand, __ATOMIC_SEQ_CST);
    case ROCSHMEMX_XOR: return __atomic_fetch_xor(at, operand, __ATOMIC_SEQ_CST);
    default:
        __atomic_compare_exchange_n(at, &expected, operand, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST);
        return expected;
    }
}

__device__ static inline uint64_t atomic(int operation, void *at, int size, uint64_t operand,
                                         uint64_t expected) {
    if (operation == ROCSHMEMX_LOAD)
        return load(at, size);
    if (operation == ROCSHMEMX_STORE)
        return store(at, size, operand), 0;
    return size == 4 ? modify<uint32_t>(operation, (uint32_t *)at, operand, expected)
                     : modify<uint64_t>(operation, (uint64_t *)at, operand, expected);
}

// False if the job is broken.
__device__ static inline bool pause() {
    __builtin_amdgcn_s_sleep(1);
    return !load(&rocshmemx_state.report->give_up, 4);
}

__device__ static inline void await(const uint64_t *word, int cmp, uint64_t value) {
    while (!rocshmemx_holds(8, load(word, 8), cmp, value) && pause()) {
    }
    __threadfence_system();
}

// For one thread of each PE. Counts only grow, so nothing is reset between barriers.
__device__ static inline void barrier(rocshmemx_team_t team) {
    auto *mine = (rocshmemx_barrier_t *)rocshmemx_state.heap + team.slot;
    uint64_t round = modify<uint64_t>(ROCSHMEMX_ADD, &mine->entered, 1, 0) + 1;
    for (int pe = 0; pe < team.size; pe++) {
        auto *theirs = on_pe(mine, rocshmemx_world_pe(team, pe));
        modify<uint64_t>(ROCSHMEMX_ADD, &theirs->arrivals[rocshmemx_state.my_pe], 1, 0);
    }
    for (int pe = 0; pe < team.size; pe++)
        await(&mine->arrivals[rocshmemx_world_pe(team, pe)], ROCSHMEM_CMP_GE, round);
}

// A double has over twice a float's digits, and a float over twice a half's, so rounding
// in steps gives each type's own result.
__device__ static inline uint64_t real_bits(int type, double wide) {
    float narrow = wide;
    _Float16 half = narrow;
    uint64_t bits = rocshmemx_bits(&narrow, 4);
    if (type & ROCSHMEMX_BF16)
        return wide != wide ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    if ((type & ROCSHMEMX_SIZE) == 2)
        return rocshmemx_bits(&half, 2);
    return (type & ROCSHMEMX_SIZE) == 4 ? bits : rocshmemx_bits(&wide, 8);
}

__device__ static inline uint64_t combine(int operation, int type, uint64_t a, uint64_t b) {
    bool real = type & ROCSHMEMX_FLOAT;
    double x = rocshmemx_real(type, a), y = rocshmemx_real(type, b);
    switch (operation) {
    case ROCSHMEMX_SUM: return real ? real_bits(type, x + y) : a + b;
    case ROCSHMEMX_PROD: return real ? real_bits(type, x * y) : a * b;
    case ROCSHMEMX_MIN: return rocshmemx_holds(type, b, ROCSHMEM_CMP_LT, a) ? b : a;
    case ROCSHMEMX_MAX: return rocshmemx_holds(type, b, ROCSHMEM_CMP_GT, a) ? b : a;
    case ROCSHMEMX_AND: return a & b;
    case ROCSHMEMX_OR: return a | b;
    default: return a ^ b;
    }
}

__device__ static inline uint64_t reduced(int operation, int type, rocshmemx_team_t team,
                                          const void *element) {
    int size = type & ROCSHMEMX_SIZE;
    uint64_t result = load(on_pe(element, team.start), size);
    for (int pe = 1; pe < team.size; pe++)
        result = combine(operation, type, result,
                         load(on_pe(element, rocshmemx_world_pe(team, pe)), size));
    return result;
}

// Each PE works out one slice for all, so all get the same bits, and dest may be source.
__device__ static inline void reduce(Crew crew, const rocshmemx_collective_t &work,
                                     rocshmemx_team_t team, int me) {
    int size = work.type & ROCSHMEMX_SIZE;
    size_t count = work.bytes / size, end = count * (me + 1) / team.size;
    for (size_t i = count * me / team.size + crew.rank; i < end; i += crew.size) {
        const char *source = (const char *)work.source + i * size;
        uint64_t result = 0;
        for (int pe = 0; pe < team.size; pe++) {
            if (pe == 0 || work.type & ROCSHMEMX_SCATTER)
                result = reduced(work.operation, work.type, team, source + pe * work.bytes);
            store(on_pe((char *)work.dest + i * size, rocshmemx_world_pe(team, pe)), size, result);
        }
    }
}

// This PE's part of a collective, which belongs between two barriers.
__device__ static inline void contribute(Crew crew, const rocshmemx_collective_t &work) {
    rocshmemx_team_t team = rocshmemx_unpack_team(work.team, rocshmemx_state.n_pes);
    int me = rocshmemx_team_pe(team, rocshmemx_state.my_pe);
    if (work.operation < ROCSHMEMX_BROADCAST)
        return reduce(crew, work, team, me);
    if (work.operation == ROCSHMEMX_BROADCAST) {
        const void *source = on_pe(work.source, rocshmemx_world_pe(team, work.root));
        return copy(crew, work.dest, source, work.bytes);
    }
    size_t step = work.operation == ROCSHMEMX_ALLTOALL ? work.bytes : 0;
    for (int pe = 0; pe < team.size; pe++) {
        char *dest = on_pe((char *)work.dest + me * work.bytes, rocshmemx_world_pe(team, pe));
        copy(crew, dest, (const char *)work.source + pe * step, work.bytes);
    }
}

} // namespace detail
} // namespace rocshmem
