// The compiled code that starts at a block.
//
// One unit seldom suits all who come: the edges of an image go another way than its middle, and a
// sort has a stride for each step. So a block has a short table of versions for each scope. Waves
// take the first whose guards they pass, and are the sample for the first that is empty. Later
// versions speculate less, so that the table soon ends in one that suits everybody.
#pragma once

#include "backend/cpu/jit/service.h"
#include "exec/request.h"

enum { WJ_VERSIONS = 13 };

typedef struct {
    wj_order order;
    wj_unit_place place;
    uint64_t begin, end; // At its lowest instruction, and past its highest.
    uint8_t index;
    bool needs_only_leader; // Started, since it ends the kernel and reads no other's registers.
    bool can_run_again; // With only new ids, since it also changes none of the leader's scalars.
    bool can_stall;
    atomic_uchar successor; // The version that last took over when its loop missed.
    atomic_bool ordered;
    wj_key memo;           // Set by the first waves to want it, which find the heat at 0.
    atomic_uchar refusals; // Samples that gave no unit.
    atomic_ushort heat;    // Waves that have wanted it, until it is ordered.
    wj_code_block *last;   // Whose exit the code takes.
    wj_code_block
        *next[2]; // By the exit's value, where waves go on with nothing to see to, or NULL.
} wj_version;

typedef struct wj_versions {
    _Atomic(wj_version *) at[WJ_VERSIONS];
    wj_code_block *block;
    uint8_t scope;
    bool full;
    bool starts;                  // The workgroup, whose ids it knows.
    const struct wj_shape *shape; // For whole workgroups.
    struct wj_versions *next;     // For another shape.
} wj_versions;

// The addresses of GPU code that has been looked at. It starts as zeros, and only grows.
typedef struct {
    _Atomic uint64_t inverted_floor, limit;
} wj_extent;

// A kernel, as all launches with one shape of workgroup and one descriptor see it.
typedef struct wj_shape {
    uint64_t key;
    wj_versions start;
    _Atomic(wj_kernel_facts *) facts; // Once some of it is hot.
    wj_extent source;                 // Of those.
    struct wj_shape *next;
} wj_shape;

static inline wj_unit_code wj_version_code(wj_version *version) {
    return (wj_unit_code)atomic_load_explicit(&version->order.code, memory_order_acquire);
}

// The passes that a version goes without, as a set of wj_pass.
unsigned wj_version_disables(unsigned index);

// The version to try after a miss, or WJ_VERSIONS if there is none. Waves that disagree among
// themselves gain nothing from speculating on one of them.
unsigned wj_version_after(const wj_versions *table, unsigned index, bool disagree,
                          unsigned disabled);

// These three make what is new.
wj_version *wj_make_version(wj_versions *table, unsigned index, uint64_t pc);
wj_versions *wj_versions_for(_Atomic(wj_versions *) *list, wj_code_block *block,
                             const wj_shape *shape);
wj_shape *wj_shape_for(_Atomic(wj_shape *) *list, wj_code_block *entry, uint64_t key);

// The first frees what a table owns, and the others a whole list.
void wj_versions_clear(wj_versions *table);
void wj_versions_free(wj_versions *list);
void wj_shapes_free(wj_shape *list);
