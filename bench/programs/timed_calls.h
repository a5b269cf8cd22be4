// Accounts for the time that each thread spends in wavejit's driver. Link with -rdynamic.
#pragma once
#include "measure.h"

#include <dlfcn.h>

static thread_local double seconds_in_calls;

// Times the calls that reach wavejit in place of the kernel. The assembler name keeps each
// definition apart from libc's declaration; all of them pass up to six integer arguments.
#define TIMED(name, unless)                                                                        \
    long timed_##name(long, long, long, long, long, long) asm(#name);                              \
    long timed_##name(long a, long b, long c, long d, long e, long f) {                            \
        static auto next = reinterpret_cast<decltype(&timed_##name)>(dlsym(RTLD_NEXT, #name));     \
        double start = seconds();                                                                  \
        long result = next(a, b, c, d, e, f);                                                      \
        seconds_in_calls += (unless) ? 0 : seconds() - start;                                      \
        return result;                                                                             \
    }

// Waiting for an event is waiting for the other threads, whose time is counted by itself.
constexpr long wait_events = 'K' << 8 | 0x0c;
TIMED(ioctl, (b & 0xffff) == wait_events)
TIMED(open, false)
TIMED(open64, false)
TIMED(fopen, false)
TIMED(fopen64, false)
TIMED(opendir, false)
TIMED(mmap, false)
TIMED(mmap64, false)
TIMED(munmap, false)
