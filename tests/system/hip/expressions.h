// Checks single expressions in a, b and c, over every pair of edge values and many random ones.
#pragma once
#include "check.h"

template <class T> struct Operands {
    T a, b, c;
};

template <class T> std::vector<T> edge_values() {
    using limits = std::numeric_limits<T>;
    std::vector<T> edges = {0, 1, 2, 3, 31, 32, 64, 127, limits::max(), T(limits::max() - 1)};
    if constexpr (limits::is_integer)
        edges.insert(edges.end(), {T(-1), T(-2), T(limits::max() / 2 + 1), limits::min()});
    else
        edges.insert(edges.end(), {-0.0, -1, 0.5, -2.5, limits::min(), limits::denorm_min(),
                                   -limits::min() / 3, limits::lowest(), limits::infinity(),
                                   -limits::infinity(), limits::quiet_NaN()});
    return edges;
}

// Integers of every length; floats of every exponent, and many that are near each other.
template <class T> T random_value(uint32_t seed) {
    uint64_t bits = uint64_t(mix(seed)) << 32 | mix(~seed);
    T value;
    if constexpr (std::is_integral_v<T>)
        return T(T(bits) >> mix(seed + 77) % (8 * sizeof(T)));
    memcpy(&value, &bits, sizeof value);
    return seed & 8 || value != value ? T(int64_t(bits) * 0x1p-55) : value;
}

template <class T> std::vector<Operands<T>> any_operands() {
    auto edges = edge_values<T>();
    unsigned n = edges.size();
    return tabulate(2000, [&](unsigned i) -> Operands<T> {
        if (i < n * n)
            return {edges[i % n], edges[i / n], edges[mix(i) % n]};
        return {random_value<T>(3 * i), random_value<T>(3 * i + 1), random_value<T>(3 * i + 2)};
    });
}

template <class T> std::vector<Operands<T>> operands_between(double low, double high) {
    auto values = random_reals<T>(3000, low, high);
    return tabulate(1000, [&](unsigned i) -> Operands<T> {
        return {values[3 * i], values[3 * i + 1], values[3 * i + 2]};
    });
}

template <class R, class T, class F>
__global__ void evaluate(R *out, const Operands<T> *in, unsigned count, F expression) {
    unsigned i = global_id();
    if (i < count)
        out[i] = expression(in[i].a, in[i].b, in[i].c);
}

// Not a template over the expression, so that the host's share is compiled once per type.
template <class T, class R>
__attribute__((noinline)) void compare(const char *what, const std::vector<Operands<T>> &operands,
                                       const Buffer<R> &got, R (*host)(T, T, T), unsigned ulps) {
    auto want = tabulate(operands.size(), [&](unsigned i) {
        return host(operands[i].a, operands[i].b, operands[i].c);
    });
    long wrong = expect(what, got.read(), want, ulps);
    if (wrong >= 0) {
        print_bytes("   with a", &operands[wrong].a, sizeof(T));
        print_bytes("b", &operands[wrong].b, sizeof(T));
        print_bytes("c", &operands[wrong].c, sizeof(T));
        fprintf(stderr, "\n");
    }
}

template <class T, class Device, class Host>
__attribute__((optnone, noinline)) void check_expression(const char *what,
                                                         const std::vector<Operands<T>> &operands,
                                                         unsigned ulps, Device device, Host host) {
    using R = decltype(host(T(), T(), T()));
    Buffer<Operands<T>> in(operands);
    Buffer<R> out(operands.size());
    evaluate<<<blocks_for(in.count), 256>>>(out.data, in.data, unsigned(in.count), device);
    compare<T, R>(what, operands, out, host, ulps);
}

#define CHECK_EXPRESSION(T, operands, ulps, device, host)                                          \
    check_expression<T>(                                                                           \
        #T ": " #device, operands, ulps, [] __device__(T a, T b, T c) { return device; },          \
        [](T a, T b, T c) { return +(host); })

// An intrinsic that the host lacks, against its definition.
#define DEFINED_AS(T, device, host) CHECK_EXPRESSION(T, any_operands<T>(), 0, device, host)
#define EXACT(T, expression) DEFINED_AS(T, expression, expression)
#define WITHIN(T, ulps, low, high, expression)                                                     \
    CHECK_EXPRESSION(T, operands_between<T>(low, high), ulps, expression, expression)
