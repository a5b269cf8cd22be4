// Bytes a second of memcpy and of a rocSHMEM put to another PE, which waits meanwhile.
#include "common.h"

#include <rocshmem/rocshmem.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 16 << 20, ROUNDS = 3, RUNS = 20 };

struct copy {
    void *to, *from;
};

static void copy_on_host(void *context) {
    const volatile struct copy *copy = context;
    memcpy(copy->to, copy->from, SIZE);
}

static void put(void *context) {
    const struct copy *copy = context;
    rocshmem_putmem(copy->to, copy->from, SIZE, 1);
}

int main(void) {
    const char *rank = getenv("LOCAL_RANK");
    REQUIRE(rank && hipSetDevice(atoi(rank)) == hipSuccess);
    rocshmem_init();
    uint32_t *words = allocate(SIZE), *received = allocate(SIZE);
    uint64_t seed = 1;
    for (size_t i = 0; i < SIZE / sizeof *words; i++)
        words[i] = next_random(&seed);
    char *source = rocshmem_malloc(SIZE), *dests = rocshmem_calloc(2, SIZE);

    if (rocshmem_my_pe() == 0) {
        rocshmem_putmem(source, words, SIZE, 0);
        struct copy copies[] = {{received, words}, {dests, source}, {dests + SIZE, words}};
        double best[] = {1e9, 1e9, 1e9};
        for (int turn = 0; turn < 3 * ROUNDS; turn++) {
            int i = turn % 3;
            double taken = least_seconds(i ? put : copy_on_host, &copies[i], 0.5, RUNS);
            best[i] = taken < best[i] ? taken : best[i];
        }
        printf("{\"memcpy\": %g, \"from the heap\": %g, \"from host memory\": %g}\n",
               SIZE / best[0], SIZE / best[1], SIZE / best[2]);
    }
    rocshmem_barrier_all();
    for (int i = 0; i < 2 && rocshmem_my_pe() == 1; i++) {
        rocshmem_getmem(received, dests + i * SIZE, SIZE, 1);
        REQUIRE(!memcmp(received, words, SIZE));
    }
    rocshmem_finalize();
}
