// What only C++ and kernels have of AMD's interface, on any number of PEs.
#include "check.h"

#include <type_traits>
#include <vector>

static_assert(std::is_same<rocshmem_team_t, uint64_t *>::value, "");
static_assert(std::is_same<rocshmem_uniqueid_t, std::array<uint8_t, 128>>::value, "");
static_assert(sizeof(rocshmem_ctx_t) == 2 * sizeof(void *), "");
static_assert(ROCSHMEM_ALLTOALL_SYNC_SIZE == 257 && ROCSHMEM_PROD == 3, "");

constexpr int room = 1024, lanes = 96;
static int *from, *to;

template <class F> __global__ void run_kernel(F work) {
    work();
}

template <class F> void on_gpu(F work, int workgroups = 1) {
    rocshmem_barrier_all();
    run_kernel<<<workgroups, lanes>>>(work);
    HIP(hipDeviceSynchronize());
}

// Element i of a PE's source is 1000 * pe + i, and the destination starts as -1.
void reset() {
    std::vector<int> numbers(room), blanks(room, -1);
    FOR(i, room) numbers[i] = 1000 * me + i;
    rocshmem_barrier_all();
    copy(from, numbers.data(), sizeof(int) * room);
    copy(to, blanks.data(), sizeof(int) * room);
    rocshmem_barrier_all();
}

template <class F> bool holds(const int *device, F expected) {
    std::vector<int> seen(room);
    rocshmem_barrier_all();
    copy(seen.data(), device, sizeof(int) * room);
    FOR(i, room) if (seen[i] != expected(i)) return false;
    return true;
}

int total(int i) {
    return 1000 * pes * (pes - 1) / 2 + pes * i;
}

void test_reductions() {
    int *dest = to, *source = from;
    auto scattered = [](int i) { return i < 100 ? total(100 * me + i) : -1; };
    reset();
    on_gpu([=] __device__() {
        rocshmem_ctx_int_sum_reduce_scatter_wg(ROCSHMEM_CTX_DEFAULT, device::ROCSHMEM_TEAM_WORLD,
                                               dest, source, 100);
    });
    CHECK(holds(to, scattered));
    reset();
    CHECK(!rocshmem_ctx_int_sum_reduce_scatter(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, from,
                                               from, 100));
    CHECK(holds(from, [&](int i) { return i < 100 ? scattered(i) : 1000 * me + i; }));
    reset();
    CHECK(!rocshmem_ctx_int_sum_reduce_on_stream(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, to,
                                                 from, room, nullptr));
    CHECK(holds(to, total));
    rocshmem_reduce_on_stream_kernel<int, ROCSHMEM_MIN>
        <<<1, lanes>>>(ROCSHMEM_TEAM_WORLD, to, from, room);
    rocshmem_barrier_all_kernel<<<1, 1>>>();
    CHECK(holds(to, [](int i) { return i; }));
}

// PE 0 has the first row, and the others the second or zero. The sums are IEEE 754's: a tie that
// goes to the even, subnormals, an overflow and a change of sign.
template <class T, class F>
void test_short_reals(std::array<std::array<uint16_t, 4>, 3> rows, F sum) {
    std::array<uint16_t, 4> mine = me < 2 ? rows[me] : std::array<uint16_t, 4>{}, seen;
    rocshmem_barrier_all();
    copy(from, &mine, sizeof mine);
    CHECK(!sum(ROCSHMEM_TEAM_WORLD, (T *)to, (const T *)from, 4));
    copy(&seen, to, sizeof seen);
    CHECK(seen == rows[pes > 1 ? 2 : 0]);
}

void test_small_types() {
    test_short_reals<__half>({{{0x6801, 0x0001, 0x7bff, 0x3c00},
                               {0x3c00, 0x0002, 0x7bff, 0xc200},
                               {0x6802, 0x0003, 0x7c00, 0xc000}}},
                             [](auto... each) { return rocshmem_half_sum_reduce(each...); });
#if HIP_VERSION_MAJOR >= 6
    test_short_reals<__hip_bfloat16>(
        {{{0x4381, 0x0001, 0x7f7f, 0x3f80},
          {0x3f80, 0x0002, 0x7f7f, 0xc040},
          {0x4382, 0x0003, 0x7f80, 0xc000}}},
        [](auto... each) { return rocshmem_bfloat16_sum_reduce(each...); });
#endif
    int *dest = to, *source = from, peer = next;
    reset();
    on_gpu([=] __device__() {
        rocshmem_int8_alltoall_wg(ROCSHMEM_TEAM_WORLD, (int8_t *)dest, (int8_t *)source, 4);
        if (threadIdx.x == 0) {
            rocshmem_half_p((__half *)(dest + 100), __half(-2.0f), peer);
            rocshmem_half_wait_until((__half *)(dest + 100), ROCSHMEM_CMP_LT, __half(-1.0f));
        }
        rocshmem_barrier_wg();
    });
    CHECK(holds(to, [](int i) {
        return i < pes ? 1000 * i + me : i == 100 ? int(0xffffc000) : -1;
    }));
}

// PE a sends a + b + 1 elements to PE b, and each PE lays out what it gets differently.
void exchange_unevenly(int surplus) {
    int *dest = to, *source = from, mine = me;
    on_gpu([=] __device__() {
        size_t sent[8], taken[8], sources[8], places[8];
        FOR(pe, 8) {
            taken[pe] = mine + pe + 1, sent[pe] = taken[pe] + surplus;
            sources[pe] = size_t(50) * pe, places[pe] = 100 * pe + mine;
        }
        rocshmem_int_alltoallv_wg(ROCSHMEM_TEAM_WORLD, dest, taken, places, source, sent, sources);
    });
}

void test_uneven_exchange() {
    reset();
    exchange_unevenly(0);
    CHECK(holds(to, [](int i) {
        int pe = i / 100, k = i % 100 - me;
        return pe < pes && k >= 0 && k <= me + pe ? 1000 * pe + 50 * me + k : -1;
    }));
    rocshmemx_set_errors_fatal(false);
    exchange_unevenly(1);
    rocshmemx_synchronize();
    CHECK(last_error_has("bytes are sent to a PE that takes"));
    rocshmemx_set_errors_fatal(true);
}

struct Matrix {
    using element_type = int;
    static constexpr int ndim = 2;
    int *data, width;
    __device__ int *data_handle() const {
        return data;
    }
    __device__ int stride(int i) const {
        return i ? 1 : width;
    }
};

struct Corner {
    int row, column;
    __device__ int get(int i) const {
        return i ? column : row;
    }
};

// The box is rows 1 and 2 and columns 3 to 9, of a source 10 wide and a destination 16 wide.
void test_tiles() {
    Matrix dest{to, 16}, source{from, 10};
    Corner start{1, 3}, end{3, 10};
    int peer = next, root = pes - 1;
    auto boxes = [](int count, auto value) {
        return holds(to, [&](int i) {
            int row = i / 16 - 1, column = i % 16;
            bool inside = row >= 0 && row < 2 * count && column >= 3 && column < 10;
            return inside ? value(row / 2, 10 * (row % 2 + 1) + column) : -1;
        });
    };
    reset();
    on_gpu([=] __device__() { rocshmem_tile_put_wg(dest, source, start, end, peer, 0); });
    CHECK(boxes(1, [](int, int i) { return 1000 * previous + i; }));
    on_gpu([=] __device__() {
        if (int(threadIdx.x) < warpSize)
            rocshmem_ctx_tile_get_wave(ROCSHMEM_CTX_DEFAULT, dest, source, start, end, peer, 0);
    });
    CHECK(boxes(1, [](int, int i) { return 1000 * next + i; }));
    on_gpu([=] __device__() {
        rocshmem_tile_allgather_wg(ROCSHMEM_TEAM_WORLD, dest, source, start, end, 0);
    });
    CHECK(boxes(pes, [](int pe, int i) { return 1000 * pe + i; }));
    reset();
    on_gpu([=] __device__() {
        if (threadIdx.x == 0)
            rocshmem_tile_broadcast(ROCSHMEM_TEAM_WORLD, dest, source, start, end, root, 0);
    });
    CHECK(boxes(me != root, [&](int, int i) { return 1000 * root + i; }));
    reset();
    on_gpu([=] __device__() {
        rocshmem_tile_sum_reduce_wg(ROCSHMEM_TEAM_WORLD, dest, source, start, end, root, 0);
    });
    CHECK(boxes(me == root, [](int, int i) { return total(i); }));
}

void test_sets_of_pes() {
    rocshmem_team_t row = nullptr, column = nullptr;
    CHECK(!rocshmem_team_split_2d(ROCSHMEM_TEAM_WORLD, 2, nullptr, 0, &row, nullptr, 0, &column));
    CHECK(rocshmem_team_my_pe(row) == me % 2 && rocshmem_team_my_pe(column) == me / 2);
    CHECK(rocshmem_team_n_pes(row) == (me / 2 * 2 + 1 < pes ? 2 : 1));
    int members = (pes + 1 - me % 2) / 2;
    CHECK(rocshmem_team_n_pes(column) == members);
    rocshmem_team_destroy(row);
    rocshmem_team_destroy(column);
    reset();
    rocshmem_ctx_int_broadcast(ROCSHMEM_CTX_DEFAULT, to, from, room, members - 1, me % 2, 1,
                               members, nullptr);
    CHECK(holds(to, [&](int i) { return 1000 * (me % 2 + 2 * (members - 1)) + i; }));
}

void test_accounts() {
    char buffer[64], name[ROCSHMEM_MAX_NAME_LEN];
    int major, minor, patch;
    rocshmem_info_get_version(&major, &minor);
    CHECK(major == 1 && minor == 4);
    rocshmem_vendor_get_version_info(&major, &minor, &patch);
    snprintf(buffer, sizeof buffer, "%d.%d.%d", major, minor, patch);
    rocshmem_info_get_name(name);
    CHECK(strcmp(buffer, VERSION) == 0 && strcmp(name, ROCSHMEM_VENDOR_STRING) == 0);
    rocshmemx_set_errors_fatal(false);
    CHECK(!rocshmem_buffer_register(buffer, 32) && !rocshmem_buffer_register(buffer + 32, 32));
    CHECK(rocshmem_buffer_register(buffer + 8, 4) && last_error_has("overlap"));
    CHECK(!rocshmem_buffer_unregister(buffer));
    rocshmem_buffer_unregister_all();
    CHECK(rocshmem_buffer_unregister(buffer + 32) && last_error_has("no registered buffer"));
    CHECK(!rocshmem_buffer_register_symmetric(to, 4) && last_error_has("not supported"));
    rocshmemx_set_errors_fatal(true);
    rocshmem_barrier_all();
    rocshmem_reset_stats();
    FOR(i, 3) rocshmem_putmem(to, buffer, 4, next);
    rocshmem_barrier_all();
    rocshmem_dump_stats();
}

// Takes all that AMD's pools hold by default, and `beyond` more of each.
void test_pools(int beyond) {
    on_gpu(
        [] __device__() {
            __shared__ rocshmem_ctx_t ctx;
            int provided;
            rocshmem_wg_init_thread(ROCSHMEM_THREAD_MULTIPLE, &provided);
            if (rocshmem_wg_ctx_create(0, &ctx) || ctx == ROCSHMEM_CTX_INVALID || !ctx.ctx_opaque)
                __builtin_trap();
            rocshmem_wg_ctx_destroy(&ctx);
        },
        32 + beyond);
    rocshmem_team_t team;
    rocshmem_ctx_t ctx;
    FOR(i, 39 + beyond)
    CHECK(!rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 0, 1, pes, nullptr, 0, &team));
    FOR(i, 2 * beyond) {
        CHECK(!rocshmem_ctx_create(0, &ctx));
        rocshmem_ctx_destroy(ctx);
    }
}

int main(int argc, char **) {
    start();
    from = static_cast<int *>(rocshmem_malloc(sizeof(int) * room));
    to = static_cast<int *>(rocshmem_malloc(sizeof(int) * room));
    if (argc == 1) {
        test_reductions();
        test_small_types();
        test_uneven_exchange();
        test_tiles();
        test_sets_of_pes();
        test_accounts();
    }
    test_pools(argc - 1);
    return finish();
}
