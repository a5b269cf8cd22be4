// For the rocSHMEM test programs, in C and in HIP.
#pragma once
#include <rocshmem/rocshmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __cplusplus
using namespace rocshmem;
#endif

// `next` and `previous` are this PE's neighbours in a ring.
static int me, pes, next, previous, checks;

static inline void check(bool holds, const char *text, int line) {
    checks++;
    if (!holds) {
        fprintf(stderr, "PE %d, line %d: %s is false\n", me, line, text);
        exit(2);
    }
}

#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__, __LINE__)
#define HIP(call) CHECK((call) == hipSuccess)
#define FOR(i, count) for (int i = 0; i < (int)(count); i++)

static inline bool last_error_has(const char *words) {
    const char *error = rocshmemx_take_error();
    if (error && !strstr(error, words))
        fprintf(stderr, "the error is '%s'\n", error);
    return error && strstr(error, words);
}

// Byte i of what a PE sends. It does not repeat at any power of two.
ROCSHMEMX_ANYWHERE unsigned char pattern(int pe, size_t i) {
    return i % 251 + i / 251 + 37 * pe + 1;
}

static inline void take_gpu(int rank) {
    int gpus = 0;
    HIP(hipGetDeviceCount(&gpus));
    HIP(hipSetDevice(rank % gpus));
}

static inline void learn_place(void) {
    me = rocshmem_my_pe();
    pes = rocshmem_n_pes();
    next = (me + 1) % pes;
    previous = (me + pes - 1) % pes;
}

static inline void start(void) {
    const char *rank = getenv("LOCAL_RANK") ?: getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    take_gpu(rank ? atoi(rank) : 0);
    rocshmem_init();
    learn_place();
}

static inline int finish(void) {
    rocshmem_finalize();
    printf("PE %d of %d passed %d checks\n", me, pes, checks);
    return 0;
}

// HIP's own copies, so that the library is not the judge of its own work.
static inline void copy(void *to, const void *from, size_t size) {
    HIP(hipMemcpy(to, from, size, hipMemcpyDefault));
}

static inline void fill(void *device, int pe, size_t size) {
    unsigned char *bytes = (unsigned char *)malloc(size + 1);
    FOR(i, size) bytes[i] = pattern(pe, i);
    copy(device, bytes, size);
    free(bytes);
}

// Whether the memory has a PE's pattern, from byte `first` of it.
static inline bool has_pattern(const void *device, int pe, size_t first, size_t size) {
    unsigned char *bytes = (unsigned char *)malloc(size + 1);
    bool same = true;
    copy(bytes, device, size);
    FOR(i, size) same &= bytes[i] == pattern(pe, first + i);
    free(bytes);
    return same;
}

static inline uint64_t word_at(const void *device, size_t size) {
    uint64_t word = 0;
    copy(&word, device, size);
    return word;
}

// The pattern of no PE, with which destinations begin.
enum { BLANK = 99 };

static inline void blank(void *device, size_t size) {
    rocshmem_barrier_all();
    fill(device, BLANK, size);
    rocshmem_barrier_all();
}
