// Accesses to memory that other threads may use. A lane's aligned bytes move in one piece and only
// once, because programs rely on a flag arriving with its data. `volatile` is what keeps the host's
// compiler from splitting or repeating them, as `memcpy` does too.
#pragma once

#include <stdint.h>
#include <string.h>

#define WJ_ANYWHERE __attribute__((may_alias, aligned(1)))

typedef uint16_t wj_shared16 WJ_ANYWHERE;
typedef uint32_t wj_shared32 WJ_ANYWHERE;
typedef uint64_t wj_shared64 WJ_ANYWHERE;
typedef uint32_t wj_shared128 __attribute__((vector_size(16))) WJ_ANYWHERE;

#define WJ_ONCE(type, address) (*(volatile type *)(address))

static inline void wj_copy_indivisibly(void *to, const void *from, unsigned bytes) {
    switch (bytes) {
    case 2: WJ_ONCE(wj_shared16, to) = WJ_ONCE(wj_shared16, from); break;
    case 4: WJ_ONCE(wj_shared32, to) = WJ_ONCE(wj_shared32, from); break;
    case 8: WJ_ONCE(wj_shared64, to) = WJ_ONCE(wj_shared64, from); break;
    case 16: WJ_ONCE(wj_shared128, to) = WJ_ONCE(wj_shared128, from); break;
    default: memcpy(to, from, bytes);
    }
}
