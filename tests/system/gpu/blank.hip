// Zeros that are stored to fresh memory take no pages, and all other stores still take effect.
#include "../hip/check.h"

#include <sys/mman.h>

constexpr size_t words = 8 << 20;
constexpr int groups = 16, threads = 256;

// Its last work-item starts by counting, if it is given a counter, and ends by storing `last`.
__global__ void clear(unsigned *to, unsigned last, unsigned *counter) {
    if (counter && global_id() == groups * threads - 1)
        atomicAdd(counter, 1);
    for (size_t i = global_id(); i < words; i += groups * threads)
        to[i] = i == words - 1 ? last : 0;
}

// Reads what it has cleared, which decides whether it marks the word.
__global__ void clear_and_look(unsigned *to, const unsigned *same) {
    to[global_id()] = 0;
    asm volatile("" ::: "memory");
    if (same[global_id()] != 0)
        to[global_id()] = 9;
}

// The process's total would also count what the runtime maps and unmaps meanwhile.
static long resident_kib(unsigned *block) {
    enum { PAGE_KIB = 4 };
    std::vector<unsigned char> pages(words * sizeof *block / 1024 / PAGE_KIB);
    HIP(hipDeviceSynchronize());
    REQUIRE(mincore(block, words * sizeof *block, pages.data()) == 0);
    long kib = 0;
    for (unsigned char page : pages)
        kib += page & 1 ? PAGE_KIB : 0;
    return kib;
}

static unsigned *fresh() {
    unsigned *block = nullptr;
    HIP(hipMalloc(&block, words * sizeof *block));
    return block;
}

// Frees the block too.
static unsigned long long sum_of(unsigned *block) {
    std::vector<unsigned> copy(words);
    HIP(hipMemcpy(copy.data(), block, words * sizeof *block, hipMemcpyDeviceToHost));
    HIP(hipFree(block));
    unsigned long long sum = 0;
    for (unsigned word : copy)
        sum += word;
    return sum;
}

static void write(unsigned *to, unsigned value) {
    HIP(hipMemcpy(to, &value, sizeof value, hipMemcpyHostToDevice));
}

int main(int argc, char **) {
    unsigned *block = fresh(), *other = fresh();
    if (argc > 1) { // It runs off the end of the higher block.
        clear<<<groups, threads>>>(std::max(block, other) + words / 2, 0, nullptr);
        HIP(hipDeviceSynchronize());
        return 0;
    }
    HIP(hipMemset(block, 0, 4)); // The runtime makes its queue and kernels.
    HIP(hipFree(block));
    unsigned *used = fresh();
    block = fresh();
    for (int i = 0; i < 20; i++) // Other work may come between an allocation and its fill.
        clear_and_look<<<groups, threads>>>(used, used);
    HIP(hipMemset(block, 0, words * sizeof *block));
    clear<<<groups, threads>>>(other, 0, nullptr);
    printf("%ld KiB\n", resident_kib(block) + resident_kib(other));
    REQUIRE(sum_of(block) == 0 && sum_of(other) == 0);

    for (size_t place : {size_t(0), words / 2 + 1000, words - 1}) {
        block = fresh();
        write(block + place, 5);
        clear<<<groups, threads>>>(block, 0, nullptr);
        REQUIRE(sum_of(block) == 0);
    }

    block = fresh();
    clear<<<groups, threads>>>(block, 7, nullptr);
    REQUIRE(sum_of(block) == 7);

    block = fresh();
    other = fresh();
    clear<<<groups, threads>>>(block, 7, other);
    REQUIRE(sum_of(block) == 7 && sum_of(other) == 1);

    block = fresh();
    write(block + 3, 5);
    clear_and_look<<<groups, threads>>>(block, block);
    REQUIRE(sum_of(block) == 0);

    block = fresh();
    HIP(hipMemset(block, 1, words * sizeof *block));
    REQUIRE(sum_of(block) == words * 0x01010101);
    return finish();
}
