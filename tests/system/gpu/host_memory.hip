// Takes host memory from under the GPU in the way that its argument names, or uses it correctly.
#include "../hip/check.h"

#include <csetjmp>
#include <csignal>
#include <fstream>
#include <malloc.h>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr size_t bytes = 8 << 20, words = bytes / sizeof(int), spot = 5000;

__global__ void scribble(int *host) {
    host[spot + threadIdx.x] = -1;
}

__global__ void keep_scribbling(volatile int *host, volatile int *started) {
    for (;; *started = 1)
        host[spot] = -1;
}

__global__ void scribble_when_told(volatile int *host, volatile int *turn) {
    host[spot] = 0;
    for (*turn = 1; *turn == 1;)
        __builtin_amdgcn_s_sleep(1);
    host[spot] = -1;
}

static int *map(size_t size = bytes) {
    return static_cast<int *>(
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static int *pin(int *host, size_t size = bytes) {
    int *device = nullptr;
    HIP(hipHostRegister(host, size, 0));
    HIP(hipHostGetDevicePointer(reinterpret_cast<void **>(&device), host, 0));
    return device;
}

static void expect_scribble(int *device, volatile int *host) {
    host[spot] = 0;
    scribble<<<1, 64>>>(device);
    HIP(hipDeviceSynchronize());
    REQUIRE(host[spot] == -1);
}

static volatile int *bystander;

static void report_bystander(int) {
    dprintf(STDOUT_FILENO, "bystander %d\n", bystander ? bystander[spot] : 0);
}

static void commit(const std::string &how) {
    bool is_reused = how == "copied" || how == "reused" || how == "waiting" || how == "crowded";
    bool from_malloc = is_reused || how == "freed";
    constexpr size_t crowd = 8300, page = 4096;
    int *others = map(2 * crowd * page);
    for (size_t i = 0; i < crowd && how == "crowded"; i++)
        pin(others + 2 * i * page / sizeof(int), page);
    int *volatile host = from_malloc ? static_cast<int *>(malloc(bytes)) : map(), *device = host;
    int *vram = nullptr, *started = nullptr;
    HIP(hipMalloc(&vram, bytes));
    HIP(hipHostMalloc(&started, sizeof *started));
    if (how == "copied") {
        HIP(hipMemcpy(vram, host, bytes, hipMemcpyHostToDevice));
    } else {
        device = pin(host);
        expect_scribble(device, host);
    }
    if (how == "running" || how == "waiting") {
        *started = 0;
        (how == "running" ? keep_scribbling : scribble_when_told)<<<1, 1>>>(device, started);
        while (!*static_cast<volatile int *>(started))
            usleep(100);
    }
    if (from_malloc)
        free(host);
    if (is_reused) {
        bystander = static_cast<int *>(calloc(bytes, 1));
        REQUIRE(bystander == host);
    }
    if (how == "unmapped")
        munmap(host, bytes);
    if (how == "moved")
        REQUIRE(mremap(host, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, map()) != MAP_FAILED);
    if (how == "protected" || how == "running")
        mprotect(host, bytes, PROT_READ);
    if (how == "waiting") {
        usleep(100000);
        *static_cast<volatile int *>(started) = 2;
    } else {
        scribble<<<1, 64>>>(device);
    }
    if (hipDeviceSynchronize() != hipSuccess)
        abort();
}

static size_t count_mappings() {
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

static void use_correctly() {
    int *host = map(2 * bytes), *device = pin(host);
    munmap(host + words, bytes);
    for (int advice : {MADV_RANDOM, MADV_SEQUENTIAL, MADV_NORMAL, MADV_DONTNEED}) {
        REQUIRE(madvise(host, bytes, advice) == 0);
        expect_scribble(device, host);
    }
    mprotect(host, bytes, PROT_NONE);
    mprotect(host, bytes, PROT_READ | PROT_WRITE);
    expect_scribble(device, host);
    int child_status = -1;
    if (fork() == 0)
        _exit(mremap(host, bytes, 4 * bytes, MREMAP_MAYMOVE) == MAP_FAILED);
    REQUIRE(wait(&child_status) > 0 && child_status == 0);
    expect_scribble(device, host);
    HIP(hipHostUnregister(host));
    REQUIRE(mremap(host, bytes, 4 * bytes, MREMAP_MAYMOVE) != MAP_FAILED);

    // Buffers that overlap in every way, in a heap that grows and shrinks around one that stays.
    mallopt(M_MMAP_THRESHOLD, 4 * bytes);
    char *vram = nullptr;
    HIP(hipMalloc(&vram, bytes));
    int *stays = static_cast<int *>(malloc(bytes / 8)), *stays_on_gpu = pin(stays, bytes / 8);
    size_t mappings = count_mappings();
    for (unsigned round = 0, seed = 1; round < 60; round++) {
        std::vector<char> gap(rand_r(&seed) % bytes),
            in(bytes / 2 + rand_r(&seed) % (bytes / 2), round);
        std::vector<char> out(in.size());
        HIP(hipMemcpy(vram, in.data(), in.size(), hipMemcpyHostToDevice));
        HIP(hipMemcpy(out.data(), vram, in.size(), hipMemcpyDeviceToHost));
        REQUIRE(in == out);
        expect_scribble(stays_on_gpu, stays);
    }
    REQUIRE(count_mappings() < mappings + 100);
}

static sigjmp_buf escape;

static void catch_own_fault(int, siginfo_t *signal, void *) {
    dprintf(STDOUT_FILENO, "own handler\n");
    siglongjmp(escape, signal->si_addr ? 1 : 2);
}

static void expect_own_handler() {
    struct sigaction current = {};
    sigaction(SIGSEGV, nullptr, &current);
    REQUIRE(current.sa_sigaction == catch_own_fault);
    volatile int *forbidden = map();
    mprotect(const_cast<int *>(forbidden), bytes, PROT_NONE);
    int caught = sigsetjmp(escape, 1);
    if (!caught)
        *forbidden = 1;
    REQUIRE(caught == 1);
}

int main(int, char **argv) {
    std::string how = argv[1];
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    signal(SIGABRT, report_bystander);
    struct sigaction own = {};
    own.sa_sigaction = catch_own_fault;
    own.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &own, nullptr);
    if (how == "correct") {
        use_correctly();
        expect_own_handler();
        REQUIRE(signal(SIGSEGV, SIG_DFL) != SIG_DFL);
        sigaction(SIGSEGV, &own, nullptr);
        expect_own_handler();
    } else if (how == "greedy") {
        size_t pinned = 0, step = size_t(1) << 30;
        size_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
        std::vector<void *> blocks;
        for (void *block; pinned <= installed && hipHostMalloc(&block, step) == hipSuccess;
             pinned += step)
            blocks.push_back(block);
        REQUIRE(pinned < installed && pinned + 3 * step > installed / 2);
        HIP(hipHostFree(blocks.back()));
        HIP(hipHostMalloc(&blocks.back(), step));
    } else {
        commit(how);
    }
    return finish();
}
