// Small helpers that every folder uses.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define WJ_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WJ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WJ_MAX(a, b) ((a) > (b) ? (a) : (b))
#define WJ_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WJ_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

static inline uint64_t wj_round_up(uint64_t value, uint64_t unit) {
    return (value + unit - 1) / unit * unit;
}

// A mask of the `count` lowest bits, for any count up to 64.
static inline uint64_t wj_low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline uint32_t wj_field(uint64_t word, unsigned first_bit, unsigned width) {
    return (uint32_t)(word >> first_bit & wj_low_bits(width));
}

// Zeroed and resized memory for bookkeeping whose loss no caller could recover from. They end the
// program with a message when the host has none.
void *wj_allocate(size_t count, size_t size);
void *wj_reallocate(void *memory, size_t count, size_t size);
char *wj_copy_text(const char *text);
__attribute__((format(printf, 1, 2))) char *wj_format(const char *format, ...);
// This one is not zeroed.
void *wj_allocate_aligned(size_t alignment, size_t bytes, const char *purpose);
// Passes on what another allocator gave, unless that is NULL.
void *wj_require_memory(void *memory);
// Zeroed pages, which are backed only where touched. munmap frees them.
void *wj_reserve(size_t bytes, const char *purpose);

// Like memset, with a pattern of four bytes.
void wj_fill(uint8_t *bytes, uint32_t pattern, uint64_t size);

// Like mkdir -p. Whoever then uses the folder finds out whether it worked.
void wj_make_folders(const char *path, unsigned mode);

// ulimit -f, in bytes. It covers shared memory too, and a file that passes it raises SIGXFSZ.
uint64_t wj_largest_file(void);

// In nanoseconds. That of a thread which has ended gives 0.
uint64_t wj_read_clock(clockid_t clock);
// CLOCK_MONOTONIC, likewise.
uint64_t wj_now(void);
// What all threads of this process have used, likewise.
uint64_t wj_cpu_time(void);
