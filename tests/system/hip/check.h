// What the test programs share. Each compares the GPU's results with the host's, and ends with
// `return finish();`, which fails unless something was compared.
#pragma once
#include <hip/hip_runtime.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <vector>

// Only the GPU could fuse a multiplication with an addition, and the two sides must round alike.
#pragma clang fp contract(off)

#define BOTH __host__ __device__ inline

inline std::atomic<long> checks, failures;
// Of the bits of all results, which lets engines be compared where the host allows a tolerance.
inline std::atomic<uint64_t> digest;

inline void require(bool holds, const char *what, int line, const char *detail = "") {
    checks++;
    if (!holds) {
        fprintf(stderr, "line %d: %s failed %s\n", line, what, detail);
        exit(1);
    }
}

inline void require_success(hipError_t status, const char *what, int line) {
    if (status != hipSuccess)
        require(false, what, line, hipGetErrorName(status));
}

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define HIP(call) require_success(call, #call, __LINE__)

inline int finish() {
    printf("digest %llx\n", static_cast<unsigned long long>(digest.load()));
    printf("%ld checks, %ld failures\n", checks.load(), failures.load());
    return checks == 0 || failures != 0;
}

inline hipDeviceProp_t properties() {
    hipDeviceProp_t result;
    HIP(hipGetDeviceProperties(&result, 0));
    return result;
}

__device__ inline unsigned global_id() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

inline unsigned blocks_for(size_t count, unsigned block = 256) {
    return (count + block - 1) / block;
}

BOTH uint32_t mix(uint32_t x) {
    x = (x ^ x >> 16) * 0x45d9f3b + 1;
    x = (x ^ x >> 15) * 0x2c1b3c6d;
    return x ^ x >> 16;
}

template <class To, class From> BOTH To bits_as(From from) {
    return __builtin_bit_cast(To, from);
}

template <class F> auto tabulate(size_t count, F element) {
    std::vector<decltype(element(0u))> values(count);
    for (unsigned i = 0; i < count; i++)
        values[i] = element(i);
    return values;
}

inline std::vector<uint32_t> random_words(size_t count, uint32_t seed = 1) {
    return tabulate(count, [=](unsigned i) { return mix(mix(seed) + i); });
}

template <class T>
std::vector<T> random_reals(size_t count, double low, double high, uint32_t seed = 1) {
    return tabulate(
        count, [=](unsigned i) { return T(low + (high - low) * mix(mix(seed) + i) / 0xffffffff); });
}

// An array in the current GPU's memory.
template <class T> struct Buffer {
    T *data;
    size_t count;

    explicit Buffer(const std::vector<T> &values) : count(values.size()) {
        HIP(hipMalloc(&data, count * sizeof(T)));
        HIP(hipMemcpy(data, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
    }
    explicit Buffer(size_t zeros) : Buffer(std::vector<T>(zeros)) {}
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        HIP(hipFree(data));
    }
    std::vector<T> read() const {
        std::vector<T> values(count);
        HIP(hipGetLastError());
        HIP(hipMemcpy(values.data(), data, count * sizeof(T), hipMemcpyDeviceToHost));
        return values;
    }
};

// Equal bits, any two NaNs, or at most `ulps` representable values apart.
template <class T> bool matches(T got, T want, unsigned ulps) {
    if constexpr (std::is_floating_point_v<T>) {
        if (got != got || want != want)
            return got != got && want != want;
        for (; ulps && got != want; ulps--)
            got = std::nextafter(got, want);
        if (ulps && got == want)
            return true;
    }
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): bits are meant, and nothing is padded.
    return !memcmp(&got, &want, sizeof(T));
}

inline void print_bytes(const char *label, const void *value, size_t size) {
    fprintf(stderr, " %s 0x", label);
    while (size--)
        fprintf(stderr, "%02x", static_cast<const uint8_t *>(value)[size]);
}

inline void add_to_digest(const void *bytes, size_t size) {
    uint64_t hash = size, word = 0;
    for (size_t at = 0; at < size; at += sizeof word) {
        memcpy(&word, static_cast<const char *>(bytes) + at, std::min(sizeof word, size - at));
        hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15;
    }
    digest += hash; // Threads may come in any order.
}

// Returns the index of the first difference, or -1.
template <class T>
long expect(const char *what, const std::vector<T> &got, const std::vector<T> &want,
            unsigned ulps = 0) {
    REQUIRE(!want.empty() && got.size() == want.size());
    add_to_digest(got.data(), got.size() * sizeof(T));
    long first = -1, wrong = 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < want.size(); i++)
        if (!matches(got[i], want[i], ulps) && !wrong++)
            first = i;
    if (wrong) {
        failures++;
        fprintf(stderr, "%s: %ld of %zu differ, first at %ld:", what, wrong, want.size(), first);
        print_bytes("GPU", &got[first], sizeof(T));
        print_bytes("host", &want[first], sizeof(T));
        fprintf(stderr, "\n");
    }
    return first;
}

template <class T, class F> __global__ void tabulate_kernel(T *out, unsigned count, F element) {
    if (global_id() < count)
        out[global_id()] = element(global_id());
}

// Computes element(i) for each i below count, on the GPU and on the host.
template <class F> void agree(const char *what, unsigned count, F element) {
    auto want = tabulate(count, element);
    Buffer<typename decltype(want)::value_type> got(count);
    tabulate_kernel<<<blocks_for(count), 256>>>(got.data, count, element);
    expect(what, got.read(), want);
}
