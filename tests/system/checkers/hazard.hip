// For gfx90a. The counts are those of the MI200 manual's tables of required wait states. A twin has
// exactly as many, and the faulty kernel one fewer.
#include "cases.h"

#define PAIR(first, count, second, ...)                                                            \
    asm volatile(first "\n.rept %c0\ns_nop 0\n.endr\n" second                                      \
                       "\ns_nop 15\ns_nop 15" ::"n"((count) - bug)                                 \
                 : __VA_ARGS__)
#define DPP "v_mov_b32_dpp v9, v8 row_shr:1 bound_ctrl:0"
#define LANE "v_readlane_b32 s21, v8, s20"
#define PRODUCT "v_mfma_f32_4x4x1f32 a[0:3], v0, v0, 0"
#define SUM "v_accvgpr_read_b32 v8, a1"

KERNEL before_dpp() {
    PAIR("v_mov_b32 v8, 1", 2, DPP, "v8", "v9"); // missing-wait-state
}

KERNEL before_lane_access() {
    PAIR("v_readfirstlane_b32 s20, v0", 4, LANE, "s20", "s21", "v8"); // missing-wait-state
}

KERNEL after_a_product() {
    PAIR(PRODUCT, 5, SUM, "v8", "a0", "a1", "a2", "a3"); // missing-wait-state
}

KERNEL over_a_branch() {
    PAIR("v_mov_b32 v8, 1", 1, "s_branch 1f\ns_nop 7\n1:" DPP, "v8", "v9"); // missing-wait-state
}

KERNEL path_not_taken(int taken) {
    if (taken)
        asm volatile("v_mov_b32 v8, 1\n" DPP ::: "v8", "v9"); // missing-wait-state
}

// The compiler allocates what the last list names.
#define BEYOND(text, reg)                                                                          \
    if (bug)                                                                                       \
        asm volatile(text);                                                                        \
    else                                                                                           \
        asm volatile(text ::: reg)

KERNEL vector_register() {
    BEYOND("v_mov_b32 v100, 1", "v100"); // unallocated-register
}

KERNEL accumulator() {
    BEYOND("v_accvgpr_write_b32 a40, 1", "a40"); // unallocated-register
}

KERNEL scalar_register() {
    BEYOND("s_mov_b32 s80, 1", "s80"); // unallocated-register
}

#define ATOMIC(name, to, value) asm volatile(name " %0, %1, off" ::"v"(to), "v"(value) : "memory")

KERNEL add_float(float *sum) {
    ATOMIC("global_atomic_add_f32", sum, 1.0F); // unsupported-atomic
}

KERNEL add_double(double *sum) {
    ATOMIC("global_atomic_add_f64", sum, 1.0); // unsupported-atomic
}

KERNEL largest_double(double *largest) {
    ATOMIC("global_atomic_max_f64", largest, 1.0); // unsupported-atomic
}

template <class T> T *pinned(bool is_fine_grained) {
    T *data;
    HIP(hipHostMalloc(&data, sizeof(T),
                      is_fine_grained ? hipHostMallocCoherent : hipHostMallocNonCoherent));
    *data = 0;
    return data;
}

template <bool bug> void launch_all() {
    before_dpp<bug><<<1, 64>>>();
    before_lane_access<bug><<<1, 64>>>();
    after_a_product<bug><<<1, 64>>>();
    over_a_branch<bug><<<1, 64>>>();
    path_not_taken<bug><<<1, 64>>>(bug);
    vector_register<bug><<<1, 64>>>();
    accumulator<bug><<<1, 64>>>();
    scalar_register<bug><<<1, 64>>>();
    add_float<bug><<<1, 64>>>(pinned<float>(bug));
    add_double<bug><<<1, 64>>>(bug ? pinned<double>(true) : zeros<double>(1));
    largest_double<bug><<<1, 64>>>(pinned<double>(bug));
}

MAIN
