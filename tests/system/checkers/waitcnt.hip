// The compiler does not count what inline assembly loads.
#include "cases.h"

#ifdef __GFX12__
#define VECTOR_WAIT(count) asm volatile("s_wait_loadcnt " #count ::: "memory")
#define LDS_WAIT(count) asm volatile("s_wait_dscnt " #count ::: "memory")
#define SCALAR_WAIT(count) asm volatile("s_wait_kmcnt " #count ::: "memory")
#define BARE_BARRIER asm volatile("s_barrier_signal -1\ns_barrier_wait -1" ::: "memory")
#else
#define VECTOR_WAIT(count) asm volatile("s_waitcnt vmcnt(" #count ")" ::: "memory")
#define LDS_WAIT(count) asm volatile("s_waitcnt lgkmcnt(" #count ")" ::: "memory")
#define SCALAR_WAIT LDS_WAIT
#define BARE_BARRIER asm volatile("s_barrier" ::: "memory")
#endif

#define LOAD(to, from) asm volatile("global_load_dword %0, %1, off" : "=&v"(to) : "v"(from))
#define LDS_LOAD(to, from) asm volatile("ds_read_b32 %0, %1" : "=&v"(to) : "v"(from) : "memory")
#define SCALAR_LOAD(to, from) asm volatile("s_load_dword %0, %1, 0x0" : "=&s"(to) : "s"(from))
#define USE(value) asm volatile("v_mov_b32 %0, %0" : "+v"(value))
#define SCALAR_USE(value) asm volatile("s_mov_b32 %0, %0" : "+s"(value))

__device__ inline unsigned filled_lds() {
    __shared__ int tile[128];
    tile[id()] = 1;
    __syncthreads();
    return unsigned(uintptr_t(&tile[id()]));
}

KERNEL no_wait(const int *in) {
    int value;
    LOAD(value, in + id()); // with
    if (!bug)
        VECTOR_WAIT(0);
    USE(value); // missing-waitcnt
}

KERNEL count_too_high(const int *in) {
    int first, second, third;
    LOAD(first, in);
    LOAD(second, in + 1); // with
    LOAD(third, in + 2);
    VECTOR_WAIT(2);
    USE(first);
    if (!bug)
        VECTOR_WAIT(1);
    USE(second); // missing-waitcnt
    VECTOR_WAIT(0);
    USE(third);
}

KERNEL wrong_counter(const int *in) {
    int value;
    LOAD(value, in + id()); // with
    if (bug)
        LDS_WAIT(0);
    else
        VECTOR_WAIT(0);
    USE(value); // missing-waitcnt
}

KERNEL overwritten_in_flight(const int *in) {
    int value;
    LOAD(value, in + id()); // with
    if (!bug)
        VECTOR_WAIT(0);
    asm volatile("v_mov_b32 %0, 7" : "+v"(value)); // missing-waitcnt
}

KERNEL wait_on_one_path(const int *in, int careful) {
    int value;
    LOAD(value, in + id()); // with
    if (careful)
        VECTOR_WAIT(0);
    USE(value); // missing-waitcnt
}

KERNEL pipelined_loop(const int *in, int rounds) {
    int value = 0;
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
        if (!bug)
            VECTOR_WAIT(0);
        USE(value); // missing-waitcnt
        asm volatile("global_load_dword %0, %1, off" : "+v"(value) : "v"(in + i)); // with
    }
    VECTOR_WAIT(0);
}

KERNEL lds_load() {
    int value;
    LDS_LOAD(value, filled_lds()); // with
    if (!bug)
        LDS_WAIT(0);
    USE(value); // missing-waitcnt
}

KERNEL lds_count_too_high() {
    int first, second;
    unsigned address = filled_lds();
    LDS_LOAD(first, address);
    LDS_LOAD(second, address); // with
    LDS_WAIT(1);
    USE(first);
    if (!bug)
        LDS_WAIT(0);
    USE(second); // missing-waitcnt
}

KERNEL scalar_load(const int *in) {
    int value;
    SCALAR_LOAD(value, in); // with
    if (!bug)
        SCALAR_WAIT(0);
    SCALAR_USE(value); // missing-waitcnt
}

KERNEL scalar_loads_overtake(const int *in) {
    int first, second;
    SCALAR_LOAD(first, in); // with
    SCALAR_LOAD(second, in);
    if (bug)
        SCALAR_WAIT(1);
    else
        SCALAR_WAIT(0);
    SCALAR_USE(first); // missing-waitcnt
    SCALAR_WAIT(0);
    SCALAR_USE(second);
}

KERNEL write_crosses_barrier() {
    int value;
    unsigned address = filled_lds();
    asm volatile("ds_write_b32 %0, %0" ::"v"(address) : "memory"); // with
    if (!bug)
        LDS_WAIT(0);
    BARE_BARRIER;
    LDS_LOAD(value, address ^ 256); // missing-waitcnt
    LDS_WAIT(0);
    USE(value);
}

KERNEL read_crosses_barrier() {
    int value;
    unsigned address = filled_lds();
    LDS_LOAD(value, address ^ 256); // with
    if (!bug)
        LDS_WAIT(0);
    BARE_BARRIER;
    asm volatile("ds_write_b32 %0, %0" ::"v"(address) : "memory"); // missing-waitcnt
    LDS_WAIT(0);
    USE(value);
}

KERNEL second_read_crosses_barrier() {
    int first, second;
    unsigned address = filled_lds();
    LDS_LOAD(first, address);
    LDS_LOAD(second, address ^ 256); // with
    if (bug)
        LDS_WAIT(1);
    else
        LDS_WAIT(0);
    BARE_BARRIER;
    asm volatile("ds_add_u32 %0, %0" ::"v"(address) : "memory"); // missing-waitcnt
    LDS_WAIT(0);
    USE(first);
    USE(second);
}

template <bool bug> void launch_all() {
    int *in = zeros(64);
    no_wait<bug><<<1, 64>>>(in);
    count_too_high<bug><<<1, 64>>>(in);
    wrong_counter<bug><<<1, 64>>>(in);
    overwritten_in_flight<bug><<<1, 64>>>(in);
    wait_on_one_path<bug><<<1, 64>>>(in, !bug);
    pipelined_loop<bug><<<1, 64>>>(in, 8);
    lds_load<bug><<<1, 64>>>();
    lds_count_too_high<bug><<<1, 64>>>();
    scalar_load<bug><<<1, 64>>>(in);
    scalar_loads_overtake<bug><<<1, 64>>>(in);
    write_crosses_barrier<bug><<<1, 128>>>();
    read_crosses_barrier<bug><<<1, 128>>>();
    second_read_crosses_barrier<bug><<<1, 128>>>();
}

MAIN
