#include "gpu/bulk_copy.h"

#include <emmintrin.h>
#include <stdbool.h>
#include <string.h>

// HIP copies pageable memory in parts of 32 MiB. The C library would write each through the cache,
// since on some hosts it streams only from 192 MiB on.
enum { LEAST_STREAMED = 24 << 20, MOST_STREAMED = 192 << 20, LINE = 64 };
enum { VECTORS = 16, BLOCK = VECTORS * sizeof(__m128i), AHEAD = 2048 };

// All its loads come first, since one stalls behind a store to the same place in another page.
static void stream_block(__m128i *to, const uint8_t *from) {
    __m128i block[VECTORS];
#pragma GCC unroll 16
    for (size_t i = 0; i < VECTORS; i++) {
        if (i * sizeof *block % LINE == 0)
            __builtin_prefetch(from + i * sizeof *block + AHEAD);
        block[i] = _mm_loadu_si128((const void *)(from + i * sizeof *block));
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < VECTORS; i++)
        _mm_stream_si128(to + i, block[i]);
}

void wj_bulk_copy(uint8_t *to, const uint8_t *from, size_t size) {
    bool overlaps =
        (uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size;
    if (size < LEAST_STREAMED || size > MOST_STREAMED || overlaps) {
        memmove(to, from, size);
        return;
    }
    size_t done = -(uintptr_t)to % LINE;
    memcpy(to, from, done);
    for (; done + BLOCK <= size; done += BLOCK)
        stream_block((void *)(to + done), from + done);
    _mm_sfence();
    memcpy(to + done, from + done, size - done);
}
