// The host's calls, from C, on any number of PEs. With an argument, it starts that many itself.
#include "check.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 300000, PART = 1000 };
static char *source, *dest;
static uint64_t *words;
static hipStream_t stream;

static void test_heap(void) {
    char *dirty = rocshmem_malloc(1000);
    fill(dirty, me, 1000);
    rocshmem_barrier_all();
    CHECK(rocshmem_ptr(dirty, me) == dirty);
    FOR(pe, pes) CHECK(has_pattern(rocshmem_ptr(dirty + 5, pe), pe, 5, 995));
    rocshmem_free(dirty);

    char *clean = rocshmem_calloc(250, 4), *aligned = rocshmem_align(4096, 1), seen[1000];
    copy(seen, clean, 1000);
    CHECK(clean == dirty && !memcmp(seen, (char[1000]){0}, 1000));
    CHECK(aligned && (uintptr_t)aligned % 4096 == 0);
    CHECK(!rocshmem_malloc(0));
    rocshmem_free(NULL);
    rocshmem_free(aligned);
    rocshmem_free(clean);
}

enum way { PUT, PUT_NBI, PUT_ON_STREAM, GET, GET_NBI, GET_ON_STREAM, WAYS };

// Either way, the previous PE's bytes arrive here.
static void move(enum way way, char *to, const char *from, size_t size) {
    switch (way) {
    case PUT: rocshmem_putmem(to, from, size, next); break;
    case PUT_NBI: rocshmem_putmem_nbi(to, from, size, next); break;
    case PUT_ON_STREAM: rocshmem_putmem_on_stream(to, from, size, next, stream); break;
    case GET: rocshmem_getmem(to, from, size, previous); break;
    case GET_NBI: rocshmem_getmem_nbi(to, from, size, previous); break;
    default: rocshmem_getmem_on_stream(to, from, size, previous, stream);
    }
    if (way == GET_NBI)
        rocshmem_quiet();
    if (way == PUT_ON_STREAM)
        rocshmem_barrier_all_on_stream(stream);
    HIP(hipStreamSynchronize(stream));
    if (way == PUT || way == PUT_NBI)
        rocshmem_barrier_all();
}

static void test_transfers(void) {
    static const struct {
        size_t to, from, size;
    } spans[] = {{16, 32, SIZE - 45}, {4, 8, 4099}, {3, 6, 777}, {1, 1, 1}, {8, 8, 0}};
    FOR(way, WAYS) FOR(i, sizeof spans / sizeof *spans) {
        size_t to = spans[i].to, end = to + spans[i].size;
        blank(dest, end + 16);
        move(way, dest + to, source + spans[i].from, spans[i].size);
        CHECK(has_pattern(dest + to, previous, spans[i].from, spans[i].size));
        CHECK(has_pattern(dest, BLANK, 0, to) && has_pattern(dest + end, BLANK, end, 16));
    }
}

static void test_host_memory_and_types(void) {
    double sent[3] = {me + 0.5, -1, 1e300}, got[3];
    blank(dest, 64);
    rocshmem_double_put((double *)dest, sent, 3, next);
    rocshmem_short_p((short *)(dest + 24), -7 - me, next);
    rocshmem_barrier_all();
    rocshmem_double_get(got, (double *)dest, 3, next);
    CHECK(got[0] == me + 0.5 && got[1] == -1 && got[2] == 1e300);
    CHECK(rocshmem_short_g((short *)(dest + 24), me) == -7 - previous);
    CHECK(has_pattern(dest + 26, BLANK, 26, 38));
}

static void clear_words(void) {
    rocshmem_barrier_all();
    copy(words, (uint64_t[8]){0}, 8 * sizeof *words);
    rocshmem_barrier_all();
}

static void test_signals(void) {
    clear_words();
    blank(dest, SIZE);
    rocshmem_putmem_signal(dest, source, SIZE, words, 1ull << 40, ROCSHMEM_SIGNAL_SET, next);
    CHECK(rocshmem_signal_wait_until(words, ROCSHMEM_CMP_NE, 0) == 1ull << 40);
    CHECK(has_pattern(dest, previous, 0, SIZE));

    // PE 0 is late, so the others' streams must really wait.
    blank(dest, SIZE);
    usleep(me ? 0 : 30000);
    FOR(pe, pes) {
        rocshmem_putmem_signal_on_stream(dest + me * PART, source, PART, words + 1, 3,
                                         ROCSHMEM_SIGNAL_ADD, pe, stream);
    }
    rocshmem_signal_wait_until_on_stream(words + 1, ROCSHMEM_CMP_GE, 3 * pes, stream);
    HIP(hipStreamSynchronize(stream));
    FOR(pe, pes) CHECK(has_pattern(dest + pe * PART, pe, 0, PART));
    CHECK(rocshmem_signal_fetch(words + 1) == 3u * pes);

    // The host's calls pass a stream that waits for them.
    blank(dest, SIZE);
    rocshmem_signal_wait_until_on_stream(words + 2, ROCSHMEM_CMP_EQ, 9, stream);
    rocshmem_putmem_nbi(dest, source, SIZE, next);
    rocshmem_fence();
    rocshmem_uint64_atomic_set(words + 2, 9, next);
    HIP(hipStreamSynchronize(stream));
    CHECK(has_pattern(dest, previous, 0, SIZE));

    blank(dest, SIZE);
    rocshmem_getmem_nbi(dest, source, SIZE, next);
    rocshmem_quiet_on_stream(stream);
    HIP(hipStreamSynchronize(stream));
    CHECK(has_pattern(dest, next, 0, SIZE));
}

static void test_waits(void) {
    int *flags = (int *)words;
    clear_words();
    usleep(me ? 0 : 30000);
    rocshmem_int_p(flags + 2, -5, next);
    CHECK(rocshmem_int_wait_until_any(flags, 4, NULL, ROCSHMEM_CMP_LT, 0) == 2);
    static const bool truth[][6] = {{0, 1, 1, 1, 0, 0}, {1, 0, 0, 1, 0, 1}, {0, 1, 0, 0, 1, 1}};
    FOR(i, 3) FOR(cmp, 6) CHECK(rocshmem_int_test(flags + 2, cmp, -6 + i) == truth[i][cmp]);
    CHECK(rocshmem_uint_test((unsigned *)flags + 2, ROCSHMEM_CMP_GT, 5));
    CHECK(rocshmem_float_test((float *)flags, ROCSHMEM_CMP_EQ, -0.0f));

    size_t found[4];
    CHECK(rocshmem_int_wait_until_some(flags, 4, found, (int[]){1, 0, 0, 0}, ROCSHMEM_CMP_EQ, 0) ==
          2);
    CHECK(found[0] == 1 && found[1] == 3);
    CHECK(rocshmem_int_wait_until_any(flags, 1, (int[]){1}, ROCSHMEM_CMP_EQ, 1) == SIZE_MAX);
    rocshmem_barrier_all();
    usleep(me ? 0 : 30000);
    rocshmem_int_p(flags + 3, 8, next);
    rocshmem_int_wait_until_all_vector(flags, 4, NULL, ROCSHMEM_CMP_EQ, (int[]){0, 0, -5, 8});
    CHECK(word_at(flags + 3, 4) == 8);
}

enum { TICKETS = 20 };

static void *draw_tickets(void *sum) {
    FOR(i, TICKETS) * (uint64_t *)sum += rocshmem_uint64_atomic_fetch_inc(words, 0);
    return NULL;
}

static void test_atomics(void) {
    clear_words();
    // Each ticket is drawn once, whichever PE and thread draws it.
    uint64_t sums[2] = {0}, count = 2 * TICKETS * pes;
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, draw_tickets, &sums[0]));
    draw_tickets(&sums[1]);
    pthread_join(thread, NULL);
    rocshmem_uint64_atomic_add(words + 1, sums[0] + sums[1], pes - 1);
    rocshmem_barrier_all();
    CHECK(rocshmem_uint64_atomic_fetch(words + 1, pes - 1) == count * (count - 1) / 2);

    int *cell = (int *)(words + 2);
    CHECK(rocshmem_int_atomic_fetch_add(cell, -3, next) == 0);
    CHECK(rocshmem_int_atomic_compare_swap(cell, 1, 50, next) == -3);
    CHECK(rocshmem_int_atomic_compare_swap(cell, -3, 0x0f, next) == -3);
    CHECK(rocshmem_int_atomic_fetch_or(cell, 0x3c, next) == 0x0f);
    CHECK(rocshmem_int_atomic_fetch_and(cell, 0xf5, next) == 0x3f);
    CHECK(rocshmem_int_atomic_fetch_xor(cell, 0x11, next) == 0x35);
    CHECK(rocshmem_int_atomic_swap(cell, -1, next) == 0x24);
    CHECK(rocshmem_double_atomic_swap((double *)(words + 3), 2.5, next) == 0);
    CHECK(rocshmem_double_atomic_fetch((double *)(words + 3), next) == 2.5);
    rocshmem_barrier_all();
    CHECK(word_at(words + 2, 8) == 0xffffffff);
}

// `want` starts as member 0's value, and takes in each later member's `x`.
#define CHECK_REDUCTION(N, T, name, value, step)                                                   \
    do {                                                                                           \
        T values[37];                                                                              \
        int pe = me;                                                                               \
        FOR(i, 37) values[i] = value;                                                              \
        copy(dest, values, sizeof values);                                                         \
        CHECK(!rocshmem_ctx_##N##_##name##_reduce(ROCSHMEM_CTX_DEFAULT, team, (T *)dest,           \
                                                  (T *)dest, 37));                                 \
        copy(values, dest, sizeof values);                                                         \
        FOR(i, 37) {                                                                               \
            T want = 0;                                                                            \
            FOR(k, size) {                                                                         \
                pe = first + k * stride;                                                           \
                T x = value;                                                                       \
                want = k ? step : x;                                                               \
            }                                                                                      \
            CHECK(values[i] == want);                                                              \
        }                                                                                          \
    } while (0)

static void test_collectives(rocshmem_team_t team, int first, int stride, int size) {
    int rank = (me - first) / stride;
    CHECK(rocshmem_team_my_pe(team) == rank && rocshmem_team_n_pes(team) == size);
    FOR(queued, 2) FOR(root, size) {
        fill(dest, BLANK, SIZE);
        if (queued)
            rocshmem_broadcastmem_on_stream(team, dest, source, SIZE - 1, root, stream);
        else
            rocshmem_char_broadcast(team, dest, source, SIZE - 1, root);
        HIP(hipStreamSynchronize(stream));
        CHECK(has_pattern(dest, first + root * stride, 0, SIZE - 1));
        CHECK(has_pattern(dest + SIZE - 1, BLANK, SIZE - 1, 1));
    }
    FOR(queued, 2) {
        fill(dest, BLANK, size * PART);
        if (queued)
            rocshmem_alltoallmem_on_stream(team, dest, source, PART, stream);
        else
            rocshmem_int_alltoall(team, (int *)dest, (int *)source, PART / sizeof(int));
        HIP(hipStreamSynchronize(stream));
        FOR(k, size) CHECK(has_pattern(dest + k * PART, first + k * stride, rank * PART, PART));
    }
    rocshmem_short_fcollect(team, (short *)dest, (short *)source, PART / sizeof(short));
    FOR(k, size) CHECK(has_pattern(dest + k * PART, first + k * stride, 0, PART));

    CHECK_REDUCTION(int, int, sum, 1000 * i - 7777 * pe, want + x);
    CHECK_REDUCTION(float, float, sum, 1.0f / (i + pe + 1), want + x);
    CHECK_REDUCTION(double, double, prod, 0.3 * i - pe, want * x);
    CHECK_REDUCTION(long, long, prod, 1001 * i - pe, want * x);
    CHECK_REDUCTION(short, short, min, (i + 3 * pe) % 7 - 3, x < want ? x : want);
    CHECK_REDUCTION(uchar, unsigned char, max, i * 40 + pe * 90, x > want ? x : want);
    CHECK_REDUCTION(float, float, max, -1.5f * ((i + pe) % 3), x > want ? x : want);
    CHECK_REDUCTION(int, int, and, ~(i << pe), want &x);
    CHECK_REDUCTION(longlong, long long, or, (long long)i << (30 + pe), want | x);
    CHECK_REDUCTION(short, short, xor, i *(pe + 5), want ^ x);
}

static rocshmem_team_t split(rocshmem_team_t parent, int first, int stride, int size) {
    rocshmem_team_t team;
    CHECK(!rocshmem_team_split_strided(parent, first, stride, size, NULL, 0, &team));
    return team;
}

static void test_teams(void) {
    test_collectives(ROCSHMEM_TEAM_WORLD, 0, 1, pes);
    // The even and the odd PEs work at the same time.
    rocshmem_team_t halves[2] = {split(ROCSHMEM_TEAM_WORLD, 0, 2, (pes + 1) / 2)};
    if (pes > 1)
        halves[1] = split(ROCSHMEM_TEAM_WORLD, 1, 2, pes / 2);
    rocshmem_team_t half = halves[me % 2], other = halves[1 - me % 2];
    int size = (pes + 1 - me % 2) / 2, last = me % 2 + 2 * (size - 1);
    CHECK(other == ROCSHMEM_TEAM_INVALID && rocshmem_team_my_pe(other) == -1);
    FOR(pe, pes) {
        int want = pe % 2 == me % 2 ? pe / 2 : -1;
        CHECK(rocshmem_team_translate_pe(ROCSHMEM_TEAM_WORLD, pe, half) == want);
    }
    CHECK(rocshmem_team_translate_pe(half, size, ROCSHMEM_TEAM_WORLD) == -1);
    test_collectives(half, me % 2, 2, size);

    rocshmem_team_t reversed = split(half, size - 1, -1, size);
    CHECK(rocshmem_team_translate_pe(reversed, 0, ROCSHMEM_TEAM_WORLD) == last);
    test_collectives(reversed, last, -2, size);
    FOR(i, me % 2 ? 3 : 0) rocshmem_barrier(half);
    rocshmem_team_destroy(reversed);
    rocshmem_team_destroy(half);

    // These take over slots whose counts differ between the PEs, and outnumber them.
    FOR(i, 70) {
        rocshmem_team_t all = split(ROCSHMEM_TEAM_WORLD, 0, 1, pes);
        if (i < 2)
            test_collectives(all, 0, 1, pes);
        rocshmem_team_destroy(all);
    }
}

static void test_barriers_hold_the_early(void) {
    clear_words();
    FOR(round, 2) {
        usleep(me == pes - 1 ? 30000 : 0);
        rocshmem_uint64_atomic_inc(words + round, 0);
        if (round)
            rocshmem_barrier_on_stream(ROCSHMEM_TEAM_WORLD, stream);
        else
            rocshmem_sync_all();
        HIP(hipStreamSynchronize(stream));
        CHECK(rocshmem_uint64_g(words + round, 0) == (uint64_t)pes);
    }
}

// It forks before the first call of HIP.
static void start_from_unique_id(int count) {
    rocshmem_uniqueid_t uid;
    rocshmem_init_attr_t attr;
    int rank = count - 1;
    CHECK(!rocshmem_get_uniqueid(&uid));
    while (rank && fork())
        rank--;
    take_gpu(rank);
    CHECK(!rocshmem_set_attr_uniqueid_args(rank, count, &uid, &attr));
    CHECK(!rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attr));
    learn_place();
    CHECK(me == rank && pes == count);
}

int main(int argc, char **argv) {
    if (argc > 1)
        start_from_unique_id(atoi(argv[1]));
    else
        start();
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    test_heap();
    source = rocshmem_malloc(SIZE);
    dest = rocshmem_malloc(SIZE + 16);
    words = rocshmem_calloc(8, sizeof *words);
    fill(source, me, SIZE);
    test_transfers();
    test_host_memory_and_types();
    test_signals();
    test_waits();
    test_atomics();
    test_teams();
    test_barriers_hold_the_early();
    finish();
    for (int status; argc > 1 && !me && wait(&status) > 0;)
        CHECK(status == 0);
}
