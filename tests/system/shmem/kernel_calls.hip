// The calls that kernels make, on any number of PEs. An argument names a way to fail instead.
#include "check.h"

#include <csignal>
#include <string>
#include <unistd.h>

constexpr int size = 20000, part = 1000, threads = 192;
// Who makes a call. The waves and the threads each take a share of the bytes.
enum Caller { THREAD, WAVE, WORKGROUP, CALLERS };
enum Way { PUT, PUT_NBI, GET, GET_NBI, SIGNAL, SIGNAL_NBI, WAYS };

#define BY(caller, name, ...)                                                                      \
    (caller == THREAD ? name(__VA_ARGS__)                                                          \
     : caller == WAVE ? name##_wave(__VA_ARGS__)                                                   \
                      : name##_wg(__VA_ARGS__))

__device__ int flat_id() {
    return threadIdx.x + blockDim.x * threadIdx.y;
}

// Either way, the previous PE's bytes arrive here. Then they go to `seen`, in the same kernel.
__global__ void move_bytes(int way, int caller, char *dest, const char *source, int bytes,
                           uint64_t *signal, char *seen) {
    int count = rocshmem_n_pes(), to = (rocshmem_my_pe() + 1) % count;
    int from = (rocshmem_my_pe() + count - 1) % count;
    int width = caller == THREAD ? 1 : caller == WAVE ? warpSize : threads;
    int callers = threads / width, share = (bytes / callers + 16) & -16;
    int first = min(bytes, flat_id() / width * share), n = min(share, bytes - first);
    char *d = dest + first;
    const char *s = source + first;
    switch (way) {
    case PUT: BY(caller, rocshmem_putmem, d, s, n, to); break;
    case PUT_NBI: BY(caller, rocshmem_char_put_nbi, d, s, n, to); break;
    case GET: BY(caller, rocshmem_getmem, d, s, n, from); break;
    case GET_NBI: BY(caller, rocshmem_char_get_nbi, d, s, n, from); break;
    case SIGNAL:
        BY(caller, rocshmem_putmem_signal, d, s, n, signal, 2, ROCSHMEM_SIGNAL_ADD, to);
        break;
    default: BY(caller, rocshmem_putmem_signal_nbi, d, s, n, signal, 2, ROCSHMEM_SIGNAL_ADD, to);
    }
    rocshmem_quiet();
    if (way < GET)
        rocshmem_barrier_all_wg();
    if (way >= SIGNAL && flat_id() == 0)
        rocshmem_signal_wait_until(signal, ROCSHMEM_CMP_EQ, 2 * callers);
    __syncthreads();
    for (int i = flat_id(); i < bytes; i += threads)
        seen[i] = dest[i];
}

void test_transfers(char *dest, const char *source, uint64_t *signal, char *seen) {
    struct Span {
        int to, from, bytes;
    };
    FOR(way, WAYS) FOR(caller, CALLERS) {
        for (Span span : {Span{16, 32, size - 45}, {4, 8, 4099}, {3, 6, 777}}) {
            int end = span.to + span.bytes;
            HIP(hipMemset(signal, 0, 8));
            blank(dest, end + 16);
            move_bytes<<<1, dim3(threads / 2, 2)>>>(way, caller, dest + span.to, source + span.from,
                                                    span.bytes, signal, seen);
            CHECK(has_pattern(seen, previous, span.from, span.bytes));
            CHECK(has_pattern(dest, BLANK, 0, span.to) && has_pattern(dest + end, BLANK, end, 16));
        }
    }
}

// Every thread of every PE contends for the same words of PE 0.
__global__ void contend(uint64_t *words) {
    uint64_t ticket = rocshmem_uint64_atomic_fetch_inc(words, 0);
    rocshmem_uint64_atomic_add(words + 1, ticket, 0);
    rocshmem_uint64_atomic_xor(words + 2, ticket * ticket, 0);
    rocshmem_uint64_atomic_or(words + 3, uint64_t(1) << ticket % 61, 0);
    rocshmem_uint64_atomic_add(words + 5, rocshmem_uint64_atomic_swap(words + 4, ticket, 0), 0);
    auto *cell = reinterpret_cast<int *>(words + 6);
    for (int old = 0, seen;
         (seen = rocshmem_int_atomic_compare_swap(cell, old, old - 3, 0)) != old;)
        old = seen;
}

void test_atomics(uint64_t *words) {
    uint64_t got[7], count = 2 * threads * pes, squares = 0;
    HIP(hipMemset(words, 0, sizeof got));
    rocshmem_barrier_all();
    contend<<<2, threads>>>(words);
    rocshmem_barrier_all_on_stream(nullptr);
    copy(got, rocshmem_ptr(words, 0), sizeof got);
    FOR(ticket, count) squares ^= ticket * ticket;
    CHECK(got[0] == count && got[1] == count * (count - 1) / 2 && got[2] == squares);
    CHECK(got[3] == (uint64_t(1) << 61) - 1 && got[4] + got[5] == got[1]);
    CHECK(got[6] == uint32_t(-3 * count));
    rocshmem_barrier_all();
}

// A token goes round the ring, and each PE adds to it. Returns through `out` what was waited for.
__global__ void relay(int *token, float *scalars, int laps, int *out) {
    int rank = rocshmem_my_pe(), count = rocshmem_n_pes(), to = (rank + 1) % count;
    for (int turn = rank; turn < laps * count; turn += count) {
        rocshmem_int_wait_until(token, ROCSHMEM_CMP_EQ, turn);
        rocshmem_float_p(scalars, rocshmem_float_g(scalars, rank) + rank + 0.5f, to);
        rocshmem_fence();
        rocshmem_int_p(token, turn + 1, to);
    }
    rocshmem_barrier_all();
    *static_cast<int *>(rocshmem_ptr(token + 3, to)) = -rank - 1;
    out[0] = rocshmem_int_wait_until_any(token + 1, 4, nullptr, ROCSHMEM_CMP_LT, 0);
    out[1] = token[3];
    out[2] = rocshmem_int_test(token + 3, ROCSHMEM_CMP_GE, 0);
    out[3] = 2 * rocshmem_float_g(scalars, 0);
}

void test_waits(uint64_t *words, int *out) {
    int got[4];
    HIP(hipMemset(words, 0, 64));
    rocshmem_barrier_all();
    relay<<<1, 1>>>(reinterpret_cast<int *>(words), reinterpret_cast<float *>(words + 4), 5, out);
    copy(got, out, sizeof got);
    CHECK(got[0] == 2 && got[1] == -previous - 1 && got[2] == 0 && got[3] == 5 * pes * pes);
    rocshmem_barrier_all();
}

// Counts the rounds in which a PE passed the barrier before all of its team had come.
__global__ void count_early(int caller, rocshmem_team_t team, int *arrivals, int *early) {
    __shared__ rocshmem_ctx_t ctx;
    rocshmem_wg_team_create_ctx(team, 0, &ctx);
    for (int round = 1; round <= 10; round++) {
        if (threadIdx.x == blockDim.x - 1)
            rocshmem_ctx_int_atomic_inc(ctx, arrivals, 0);
        BY(caller, rocshmem_ctx_barrier, ctx, team);
        if (rocshmem_ctx_int_atomic_fetch(ctx, arrivals, 0) < round * rocshmem_ctx_n_pes(ctx))
            atomicAdd(early, 1);
    }
    rocshmem_wg_ctx_destroy(&ctx);
}

__global__ void collect(int kind, int caller, rocshmem_team_t team, int *dest, const int *source) {
    constexpr int count = part / sizeof(int);
    rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT;
    int root = rocshmem_team_n_pes(team) - 1;
    switch (kind) {
    case 0: BY(caller, rocshmem_ctx_int_broadcast, ctx, team, dest, source, count, root); break;
    case 1: BY(caller, rocshmem_ctx_int_alltoall, ctx, team, dest, source, count); break;
    default:
        BY(caller, rocshmem_ctx_uint_sum_reduce, ctx, team, (unsigned *)dest,
           (const unsigned *)source, count);
    }
}

// The team is every `stride`th PE, and has this one.
void test_team(rocshmem_team_t team, int stride, char *dest, const char *source, int *out) {
    int first = me % stride, members = rocshmem_team_n_pes(team);
    FOR(caller, CALLERS) {
        // A wave may also be a partial one.
        int block = caller == THREAD ? 1 : caller == WAVE ? 24 : threads;
        HIP(hipMemset(out, 0, 4));
        HIP(hipMemset(dest, 0, 4));
        rocshmem_barrier(team);
        usleep(me == first ? 10000 : 0);
        count_early<<<1, block>>>(caller, team, (int *)dest, out);
        CHECK(word_at(out, 4) == 0 && (me != first || word_at(dest, 4) == 10u * members));
        rocshmem_barrier(team);

        collect<<<1, block>>>(0, caller, team, (int *)dest, (const int *)source);
        CHECK(has_pattern(dest, first + (members - 1) * stride, 0, part));
        collect<<<1, block>>>(1, caller, team, (int *)dest, (const int *)source);
        FOR(k, members) {
            CHECK(has_pattern(dest + k * part, first + k * stride, me / stride * part, part));
        }
        collect<<<1, block>>>(2, caller, team, (int *)dest, (const int *)source);
        unsigned sums[part / 4];
        copy(sums, dest, part);
        FOR(i, part) FOR(k, members) {
            sums[i / 4] -= unsigned(pattern(first + k * stride, i)) << i % 4 * 8;
        }
        FOR(i, part / 4) CHECK(sums[i] == 0);
    }
}

__global__ void write_int(int *dest, int pe) {
    rocshmem_int_p(dest, 1, pe);
}

__global__ void wait_for_ever(int *flag, int cmp) {
    rocshmem_int_wait_until(flag, cmp, 12345);
}

bool reported(const char *words) {
    rocshmemx_synchronize();
    return last_error_has(words);
}

void test_mistakes(int *symmetric, int *plain) {
    auto *freed = static_cast<int *>(rocshmem_malloc(4));
    rocshmem_free(freed);
    rocshmemx_set_errors_fatal(false);
    HIP(hipMemset(plain, 0, 4));
    write_int<<<1, threads>>>(symmetric, pes);
    CHECK(reported("rocshmem_int_p, in a kernel: PE "));
    write_int<<<1, 1>>>(symmetric, -1);
    CHECK(reported("PE -1 is out of range"));
    write_int<<<1, 1>>>(plain, me);
    CHECK(reported("outside the symmetric heap") && word_at(plain, 4) == 0);
    write_int<<<1, 1>>>(freed, me);
    CHECK(reported("use after free"));
    write_int<<<1, 1>>>((int *)((char *)symmetric + 2), me);
    CHECK(reported("not aligned to 4"));
    wait_for_ever<<<1, 1>>>(symmetric, 17);
    CHECK(reported("17 is not one of the ROCSHMEM_CMP_"));
    rocshmemx_set_errors_fatal(true);
}

// Each of these must end the process, with no further call of the library.
void fail(const std::string &way) {
    if (way == "before start-up")
        write_int<<<1, 1>>>(nullptr, 0);
    else
        start();
    if (way == "bad PE")
        write_int<<<1, 1>>>(static_cast<int *>(rocshmem_malloc(4)), 70);
    if (way == "death") {
        wait_for_ever<<<1, 1>>>(static_cast<int *>(rocshmem_calloc(1, 4)), ROCSHMEM_CMP_EQ);
        rocshmem_barrier_all();
        if (me == pes - 1)
            raise(SIGKILL);
    }
    HIP(hipDeviceSynchronize());
    pause();
}

int main(int argc, char **argv) {
    if (argc > 1)
        fail(argv[1]);
    start();
    auto source = static_cast<char *>(rocshmem_malloc(size));
    auto dest = static_cast<char *>(rocshmem_malloc(size + 16));
    auto words = static_cast<uint64_t *>(rocshmem_calloc(8, 8));
    int *out;
    HIP(hipMalloc(&out, size));
    fill(source, me, size);
    test_transfers(dest, source, words, reinterpret_cast<char *>(out));
    rocshmem_barrier_all();
    test_atomics(words);
    test_waits(words, out);
    test_team(ROCSHMEM_TEAM_WORLD, 1, dest, source, out);
    FOR(parity, pes > 1 ? 2 : 1) {
        rocshmem_team_t team;
        CHECK(!rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, parity, 2, (pes + 1 - parity) / 2,
                                           nullptr, 0, &team));
        if (team != ROCSHMEM_TEAM_INVALID)
            test_team(team, 2, dest, source, out);
    }
    test_mistakes(reinterpret_cast<int *>(words), out);
    return finish();
}
