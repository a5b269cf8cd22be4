// Waiting for variables, on the host and in kernels alike. Include it through rocshmem.h.
#pragma once
#include "host.h"

ROCSHMEMX_BEGIN

typedef struct {
    const char *call;
    int type, cmp;
    const void *ivars;
    size_t count;
    const int *status; // The variables whose entry is not 0 are left out.
    const void *values;
    size_t value_step; // 0 when all variables are compared with one value.
} rocshmemx_wait_t;

// Returns the bits that ended the wait.
ROCSHMEMX_ANYWHERE uint64_t rocshmemx_wait_one(const char *call, int type, const void *ivar,
                                               int cmp, uint64_t value) {
    int size = type & ROCSHMEMX_SIZE;
    uint64_t bits = 0;
    for (uint64_t round = 0; rocshmemx_poll(call, ivar, 1, size, cmp, round); round++)
        if (rocshmemx_holds(type, bits = rocshmemx_peek(call, ivar, size), cmp, value))
            break;
    return bits;
}

ROCSHMEMX_ANYWHERE bool rocshmemx_test_one(const char *call, int type, const void *ivar, int cmp,
                                           uint64_t value) {
    int size = type & ROCSHMEMX_SIZE;
    return rocshmemx_poll(call, ivar, 1, size, cmp, 0) &&
           rocshmemx_holds(type, rocshmemx_peek(call, ivar, size), cmp, value);
}

ROCSHMEMX_ANYWHERE bool rocshmemx_satisfied(const rocshmemx_wait_t *wait, size_t i) {
    int size = wait->type & ROCSHMEMX_SIZE;
    uint64_t bits = rocshmemx_peek(wait->call, (const char *)wait->ivars + i * size, size);
    uint64_t value = rocshmemx_bits((const char *)wait->values + i * wait->value_step, size);
    return rocshmemx_holds(wait->type, bits, wait->cmp, value);
}

ROCSHMEMX_ANYWHERE bool rocshmemx_next_round(const rocshmemx_wait_t *wait, uint64_t round) {
    int size = wait->type & ROCSHMEMX_SIZE;
    return rocshmemx_poll(wait->call, wait->ivars, wait->count, size, wait->cmp, round);
}

ROCSHMEMX_ANYWHERE void rocshmemx_wait_all(const rocshmemx_wait_t *wait) {
    size_t i = 0;
    for (uint64_t round = 0; i < wait->count && rocshmemx_next_round(wait, round); round++)
        while (i < wait->count &&
               ((wait->status && wait->status[i]) || rocshmemx_satisfied(wait, i)))
            i++;
}

// Returns how many it found, up to `most`. That is 0 only if there was none to wait for.
ROCSHMEMX_ANYWHERE size_t rocshmemx_wait_some(const rocshmemx_wait_t *wait, size_t *indices,
                                              size_t most) {
    for (uint64_t round = 0; rocshmemx_next_round(wait, round); round++) {
        size_t found = 0, candidates = 0;
        for (size_t i = 0; i < wait->count && found < most; i++) {
            if (wait->status && wait->status[i])
                continue;
            candidates++;
            if (rocshmemx_satisfied(wait, i))
                indices[found++] = i;
        }
        if (found || !candidates)
            return found;
    }
    return 0;
}

ROCSHMEMX_END
