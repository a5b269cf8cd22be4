// Kernels use memory that the runtime was never told of. The argument says which.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#define REQUIRE(condition)                                                                         \
    if (!(condition))                                                                              \
    std::printf("line %d\n", __LINE__), std::exit(2)

constexpr size_t PAGE = 4096;
int global[64];

__global__ void add_up(int *to, const int *from, size_t count) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        to[i] += from[i] + int(i);
}

static void add(int *to, const int *from, size_t count) {
    std::vector<int> before(to, to + count);
    add_up<<<(count + 255) / 256, 256>>>(to, from, count);
    REQUIRE(hipDeviceSynchronize() == hipSuccess);
    for (size_t i = 0; i < count; i++)
        REQUIRE(to[i] == before[i] + from[i] + int(i));
}

static int *map(size_t bytes, int protection, FILE *file = nullptr) {
    return static_cast<int *>(mmap(nullptr, bytes, protection,
                                   file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS,
                                   file ? fileno(file) : -1, 0));
}

static void use_everything() {
    static const int constants[64] = {3, 1, 4};
    int stack[64] = {1, 5, 9};
    std::vector<int> small(64, 2), large(1 << 20, 6), larger(1 << 21, 7);
    add(stack, constants, 64);
    add(global, stack, 64);
    add(small.data(), global, 64);
    add(large.data(), larger.data(), large.size());

    REQUIRE(hipMemAdvise(large.data() + 5000, 9000, hipMemAdviseSetReadMostly, 0) == hipSuccess);
    int *moved = large.data();
    if (HIP_VERSION_MAJOR < 6) // It prefetches only what it has allocated.
        REQUIRE(hipMallocManaged(&moved, 1 << 20) == hipSuccess);
    REQUIRE(hipMemPrefetchAsync(moved, 1 << 20, 0, nullptr) == hipSuccess);
    add(large.data(), larger.data(), large.size());
    int is_read_mostly = 0, location = -1;
    REQUIRE(hipMemRangeGetAttribute(&is_read_mostly, 4, hipMemRangeAttributeReadMostly,
                                    large.data() + 5000, 9000) == hipSuccess);
    REQUIRE(hipMemRangeGetAttribute(&location, 4, hipMemRangeAttributeLastPrefetchLocation, moved,
                                    1 << 20) == hipSuccess);
    REQUIRE(is_read_mostly == 1 && location == 0);

    FILE *file = std::tmpfile();
    REQUIRE(ftruncate(fileno(file), PAGE) == 0);
    add(map(PAGE, PROT_READ | PROT_WRITE, file), constants, 64);
    int third = 0;
    REQUIRE(pread(fileno(file), &third, 4, 8) == 4 && third == 4 + 2);
}

static int *forbidden(const std::string &how) {
    int *memory = map(2 * PAGE, PROT_READ | PROT_WRITE), *second = memory + PAGE / 4;
    add(second, global, 64);
    if (how == "unmapped") {
        munmap(second, PAGE);
    } else if (how == "read-only") {
        mprotect(second, PAGE, PROT_READ);
    } else if (how == "truncated") {
        return map(PAGE, PROT_READ | PROT_WRITE, std::tmpfile());
    } else if (how == "peer") {
        REQUIRE(hipSetDevice(1) == hipSuccess && hipMalloc(&second, 4 << 20) == hipSuccess);
        REQUIRE(hipSetDevice(0) == hipSuccess);
    } else {
        return nullptr;
    }
    return second;
}

int main(int, char **arguments) {
    if (arguments[1] == std::string("correct")) {
        use_everything();
        return 0;
    }
    int *memory = forbidden(arguments[1]);
    std::puts("so far so good");
    std::fflush(stdout);
    add_up<<<1, 64>>>(memory, global, 64);
    return hipDeviceSynchronize();
}
