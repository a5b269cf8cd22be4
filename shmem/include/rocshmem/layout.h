// What the library and the inline functions agree on. Programs have no need of it, but it is
// compiled into them, so a change here needs a new SOVERSION.
#pragma once
#include "common.h"

ROCSHMEMX_BEGIN

enum { ROCSHMEMX_MAX_PES = 64, ROCSHMEMX_MAX_TEAMS = 64, ROCSHMEMX_GRANULE = 256 };

// Who makes a call, and whether it may return before it is complete.
enum { ROCSHMEMX_THREAD = 0, ROCSHMEMX_WAVE = 1, ROCSHMEMX_WG = 2, ROCSHMEMX_NBI = 4 };

enum {
    ROCSHMEMX_LOAD,
    ROCSHMEMX_STORE,
    ROCSHMEMX_SWAP,
    ROCSHMEMX_COMPARE_SWAP,
    ROCSHMEMX_ADD,
    ROCSHMEMX_AND,
    ROCSHMEMX_OR,
    ROCSHMEMX_XOR,
    ROCSHMEMX_SUM,
    ROCSHMEMX_PROD,
    ROCSHMEMX_MIN,
    ROCSHMEMX_MAX,
    ROCSHMEMX_BROADCAST,
    ROCSHMEMX_ALLTOALL,
    ROCSHMEMX_FCOLLECT,
};

// A scalar travels as its bits, in the low bytes of a word. Its type is its size, and these flags.
// A reduction whose type has SCATTER takes a block for each PE, and gives each its own.
enum {
    ROCSHMEMX_SIZE = 15,
    ROCSHMEMX_SIGNED = 16,
    ROCSHMEMX_FLOAT = 32,
    ROCSHMEMX_BF16 = 64,
    ROCSHMEMX_SCATTER = 128
};

typedef struct {
    int operation, type, root;
    rocshmem_team_t team;
    void *dest;
    const void *source;
    size_t bytes; // For each PE.
} rocshmemx_collective_t;

// The start of each heap has one for each team, for the barriers that kernels make.
typedef struct {
    uint64_t entered, arrivals[ROCSHMEMX_MAX_PES];
} rocshmemx_barrier_t;

// After the barriers, each team has one for each PE: where that PE's part of an alltoallv goes.
typedef struct {
    uint64_t offset, bytes;
} rocshmemx_landing_t;

enum {
    ROCSHMEMX_NO_MISTAKE,
    ROCSHMEMX_BEING_WRITTEN,
    ROCSHMEMX_BAD_PE,
    ROCSHMEMX_BAD_TEAM,
    ROCSHMEMX_BAD_COMPARISON,
    ROCSHMEMX_BAD_SIGNAL_OP,
    ROCSHMEMX_OUTSIDE_HEAP,
    ROCSHMEMX_NOT_ALLOCATED,
    ROCSHMEMX_MISALIGNED,
    ROCSHMEMX_UNEXPECTED_BYTES,
};

// Pinned host memory, through which kernels and the host tell each other of trouble.
typedef struct {
    uint32_t give_up; // The job is broken, so no wait may go on.
    uint32_t mistake;
    uint64_t value, limit; // The argument at fault, and the count or size that goes with it.
    char call[64];
    uint32_t contexts, most_contexts; // Those that kernels hold, and the most that they may have.
} rocshmemx_report_t;

typedef struct {
    int my_pe, n_pes; // No PEs means that the library has not started.
    size_t heap_size;
    char *heap;
    uint8_t *allocated; // A byte for each granule of the heap.
    rocshmemx_report_t *report;
    char *heaps[ROCSHMEMX_MAX_PES];
} rocshmemx_state_t;

typedef struct {
    int slot, start, stride, size;
} rocshmemx_team_t;

// A handle holds all that there is to know of its team, so kernels need no table.
ROCSHMEMX_ANYWHERE rocshmem_team_t rocshmemx_pack_team(rocshmemx_team_t team, uint32_t serial) {
    return (rocshmem_team_t)((uint64_t)serial << 32 | (uint64_t)(uint8_t)team.stride << 24 |
                             team.start << 16 | team.size << 8 | team.slot);
}

// ROCSHMEM_TEAM_INVALID has no members.
ROCSHMEMX_ANYWHERE rocshmemx_team_t rocshmemx_unpack_team(rocshmem_team_t handle, int n_pes) {
    rocshmemx_team_t world = {0, 0, 1, n_pes};
    uint64_t bits = (uint64_t)handle;
    rocshmemx_team_t part = {(uint8_t)bits, (uint8_t)(bits >> 16), (int8_t)(bits >> 24),
                             (uint8_t)(bits >> 8)};
    return handle == ROCSHMEM_TEAM_WORLD ? world : part;
}

ROCSHMEMX_ANYWHERE int rocshmemx_world_pe(rocshmemx_team_t team, int pe) {
    return pe >= 0 && pe < team.size ? team.start + pe * team.stride : -1;
}

ROCSHMEMX_ANYWHERE int rocshmemx_team_pe(rocshmemx_team_t team, int world_pe) {
    int pe = team.stride ? (world_pe - team.start) / team.stride : -1;
    return world_pe >= 0 && rocshmemx_world_pe(team, pe) == world_pe ? pe : -1;
}

// It saturates, so that an absurd count fails the check of its range.
ROCSHMEMX_ANYWHERE size_t rocshmemx_bytes(size_t count, size_t size) {
    return size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

ROCSHMEMX_ANYWHERE size_t rocshmemx_source_bytes(const rocshmemx_collective_t *work, int members) {
    bool has_blocks = work->operation == ROCSHMEMX_ALLTOALL || work->type & ROCSHMEMX_SCATTER;
    return rocshmemx_bytes(work->bytes, has_blocks ? members : 1);
}

ROCSHMEMX_ANYWHERE size_t rocshmemx_dest_bytes(const rocshmemx_collective_t *work, int members) {
    return rocshmemx_bytes(work->bytes, work->operation >= ROCSHMEMX_ALLTOALL ? members : 1);
}

ROCSHMEMX_ANYWHERE uint64_t rocshmemx_bits(const void *scalar, size_t size) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, scalar, size);
    return bits;
}

ROCSHMEMX_ANYWHERE double rocshmemx_real(int type, uint64_t bits) {
    bool is_half = (type & (ROCSHMEMX_SIZE | ROCSHMEMX_BF16)) == 2;
    // A half's fields go to a double's places, and the product then makes up for the other bias.
    if (is_half)
        bits = (bits & 0x8000) << 48 | (bits & 0x7fff) << 42 |
               ((bits & 0x7c00) == 0x7c00 ? (uint64_t)0x7ff << 52 : 0);
    else if (type & ROCSHMEMX_BF16)
        bits <<= 16;
    float narrow;
    double wide;
    __builtin_memcpy(&narrow, &bits, sizeof narrow);
    __builtin_memcpy(&wide, &bits, sizeof wide);
    return is_half ? wide * 0x1p1008 : (type & ROCSHMEMX_SIZE) == sizeof wide ? wide : narrow;
}

ROCSHMEMX_ANYWHERE bool rocshmemx_holds(int type, uint64_t a, int cmp, uint64_t b) {
    bool less, equal, greater;
    if (type & ROCSHMEMX_FLOAT) {
        double x = rocshmemx_real(type, a), y = rocshmemx_real(type, b);
        less = x < y, equal = x == y, greater = x > y;
    } else {
        int unused = 64 - 8 * (type & ROCSHMEMX_SIZE);
        uint64_t bias = type & ROCSHMEMX_SIGNED ? (uint64_t)1 << 63 : 0;
        uint64_t x = a << unused ^ bias, y = b << unused ^ bias;
        less = x < y, equal = x == y, greater = x > y;
    }
    switch (cmp) {
    case ROCSHMEM_CMP_EQ: return equal;
    case ROCSHMEM_CMP_NE: return !equal;
    case ROCSHMEM_CMP_GT: return greater;
    case ROCSHMEM_CMP_GE: return greater || equal;
    case ROCSHMEM_CMP_LT: return less;
    default: return less || equal;
    }
}

ROCSHMEMX_END
