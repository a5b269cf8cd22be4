// On gfx1030 a workgroup spans two compute units, so a barrier does not order accesses to global
// memory that are still in flight. On gfx90a it has one, and the same code is right.
#include "cases.h"

#ifdef __GFX10__
#define WAIT_FOR_STORES asm volatile("s_waitcnt_vscnt null, 0" ::: "memory")
#define BARE_BARRIER asm volatile("s_barrier\nbuffer_gl0_inv" ::: "memory")
#else
#define WAIT_FOR_STORES WAIT_FOR_LOADS
#define BARE_BARRIER asm volatile("s_barrier" ::: "memory")
#endif
#define WAIT_FOR_LOADS asm volatile("s_waitcnt vmcnt(0)" ::: "memory")
#define LOAD(to, from) asm volatile("global_load_dword %0, %1, off" : "=&v"(to) : "v"(from))
#define STORE(to) asm volatile("global_store_dword %0, %1, off" ::"v"(to), "v"(id()) : "memory")
#define USE(value) asm volatile("v_mov_b32 %0, %0" : "+v"(value))

KERNEL read_after_write(int *data) {
    int value;
    STORE(data + id()); // with
    if (!bug)
        WAIT_FOR_STORES;
    BARE_BARRIER;
    LOAD(value, data + (id() ^ 64)); // missing-waitcnt
    WAIT_FOR_LOADS;
    USE(value);
}

KERNEL write_after_read(int *data) {
    int value;
    LOAD(value, data + (id() ^ 64)); // with
    if (!bug)
        WAIT_FOR_LOADS;
    BARE_BARRIER;
    STORE(data + id()); // missing-waitcnt
    WAIT_FOR_LOADS;
    USE(value);
}

KERNEL write_after_write(int *data) {
    STORE(data + id()); // with
    if (!bug)
        WAIT_FOR_STORES;
    BARE_BARRIER;
    STORE(data + (id() ^ 64)); // missing-waitcnt
}

template <bool bug> void launch_all() {
    read_after_write<bug><<<1, 128>>>(zeros(128));
    write_after_read<bug><<<1, 128>>>(zeros(128));
    write_after_write<bug><<<1, 128>>>(zeros(128));
}

MAIN
