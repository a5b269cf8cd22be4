#include "cases.h"

#include <unistd.h>

#define BARRIER_UNLESS(missing) ((missing) ? __builtin_amdgcn_wave_barrier() : __syncthreads())

KERNEL reverse_tile(int *out) {
    __shared__ int tile[128];
    tile[id()] = int(id()); // with
    BARRIER_UNLESS(bug);
    out[id()] = tile[127 - id()]; // lds-race
}

KERNEL tile_reused(int *out) {
    __shared__ int tile[128];
    tile[id()] = int(id());
    __syncthreads();
    out[id()] = tile[127 - id()]; // with
    BARRIER_UNLESS(bug);
    tile[id()] = -1; // lds-race
    __syncthreads();
    out[id()] += tile[127 - id()];
}

// Nothing is stored between the first read and the write, and thousands of reads come in between.
KERNEL read_long_before(int *out) {
    __shared__ int tile[384];
    tile[id()] = tile[128 + id()] = tile[256 + id()] = 1;
    __syncthreads();
    int sum = tile[127 - id()]; // with
#pragma nounroll
    for (unsigned round = 0; round < 3000; round++)
        sum += tile[128 + round % 128 + id()];
    BARRIER_UNLESS(bug);
    tile[id()] = sum; // lds-race
    __syncthreads();
    out[id()] = tile[id()];
}

// Every round but one has the same harmless addresses, and that one starts like the others.
KERNEL one_round_strays(int *out) {
    __shared__ int tile[256];
    int sum = 0;
#pragma nounroll
    for (unsigned round = 0; round < 40; round++) {
        unsigned shift = bug && round == 30 && blockIdx.x == 5 ? 64 : 0;
        tile[threadIdx.x] = tile[128 + threadIdx.x] = int(round); // with
        __builtin_amdgcn_wave_barrier();
        sum += tile[hidden(threadIdx.x + shift)]; // lds-race
        __syncthreads();
    }
    out[id()] = sum;
}

// Likewise, but only the mask differs.
KERNEL one_lane_too_many(int *out) {
    __shared__ int tile[192];
    tile[threadIdx.x] = 1;
    __syncthreads();
#pragma nounroll
    for (unsigned round = 0; round < 40; round++) {
        int above = tile[threadIdx.x + 1]; // with
        if (hidden(threadIdx.x % 32) >= (bug && round == 30 ? 0 : 1))
            tile[threadIdx.x] = above; // lds-race
        __syncthreads();
    }
    out[id()] = tile[0];
}

KERNEL two_lds_writers(int *out) {
    __shared__ int winner;
    if (id() == 0 || (bug && id() == 64))
        winner = int(id()); // lds-race
    __syncthreads();
    out[id()] = winner;
}

KERNEL broadcast_too_soon(int *out) {
    __shared__ int value;
    if (id() == 0)
        value = int(hidden(5)); // with
    BARRIER_UNLESS(bug);
    out[id()] = value; // lds-race
}

KERNEL bins_not_cleared_yet(int *out) {
    __shared__ int bins[128];
    bins[id()] = 0; // with
    BARRIER_UNLESS(bug);
    atomicAdd(&bins[127 - id()], 1); // lds-race
    __syncthreads();
    out[id()] = bins[id()];
}

// Its last steps are within one wave, and need no barrier.
KERNEL wave_size_assumed(int *out) {
    __shared__ volatile int sums[256];
    sums[id()] = 1;
    __syncthreads();
    for (unsigned stride = 128; stride; stride /= 2) {
        if (id() < stride)
            sums[id()] = sums[id()] + sums[id() + stride]; // lds-race
        if (stride > (bug ? 2 : 1) * warpSize)
            __syncthreads();
    }
    if (id() == 0)
        *out = sums[0];
}

KERNEL neighbouring_bytes(char *out) {
    __shared__ char bytes[128];
    bytes[id() % 64 * 2 + (bug ? 0 : id() / 64)] = char(id()); // lds-race
    __syncthreads();
    out[id()] = bytes[id() / 2 * 2];
}

// The first two waves meet at a barrier of their own making.
KERNEL counter_in_lds(int *out) {
    __shared__ int arrived, values[2];
    unsigned wave = id() / warpSize;
    if (id() == 0)
        arrived = 0;
    __syncthreads();
    if (wave >= 2 || id() % warpSize)
        return;
    values[wave] = int(hidden(1)); // with
    __threadfence_block();
    atomicAdd(&arrived, 1);
    while (!bug && __hip_atomic_load(&arrived, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) < 2)
        __builtin_amdgcn_s_sleep(1);
    out[wave] = values[hidden(1 - wave)]; // lds-race
}

KERNEL block_index_forgotten(int *out) {
    out[bug ? threadIdx.x : id()] = int(id()); // global-race
}

KERNEL plain_increment(int *total) {
    if (threadIdx.x == 0 && bug)
        *(total + hidden(0)) += 1; // global-race
    else if (threadIdx.x == 0)
        atomicAdd(total, 1);
}

KERNEL stencil_in_place(const int *in, int *out) {
    int sum = in[id()] + in[id() + 1]; // with
    out[id()] = sum + 1;               // global-race
}

KERNEL global_between_waves(int *data, int *out) {
    data[id()] = int(id()); // with
    BARRIER_UNLESS(bug);
    out[id()] = data[127 - id()]; // global-race
}

KERNEL barrier_spans_no_grid(int *data, int *out) {
    data[id()] = int(id()); // with
    __syncthreads();
    out[id()] = data[id() ^ (bug ? 128 : 64)]; // global-race
}

KERNEL cleared_while_counting(int *total, int *other) {
    if (id() == 0)
        *(bug ? total : other) = 0;  // with
    atomicAdd(total + hidden(0), 1); // global-race
}

KERNEL flag_without_fences(int *data, int *flag, int *out) {
    if (id() == 0) {
        data[hidden(0)] = 42; // with
        __hip_atomic_store(flag, 1, bug ? __ATOMIC_RELAXED : __ATOMIC_RELEASE,
                           __HIP_MEMORY_SCOPE_AGENT);
    } else if (id() == 64) {
        while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) {
        }
        *out = data[hidden(0)]; // global-race
    }
}

KERNEL acquire_forgotten(int *data, int *flag, int *out) {
    if (id() == 0) {
        data[hidden(0)] = 42; // with
        __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
    } else if (id() == 64) {
        while (!__hip_atomic_load(flag, bug ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE,
                                  __HIP_MEMORY_SCOPE_AGENT)) {
        }
        *out = data[hidden(0)]; // global-race
    }
}

// The wait is a long loop that is entered in its middle, after a first look.
KERNEL software_barrier(int *out) {
    __shared__ unsigned arrivals, values[128];
    arrivals = 0;
    __syncthreads();
    values[threadIdx.x] = threadIdx.x; // with
    if (!bug && threadIdx.x % 32 == 0) {
        __hip_atomic_fetch_add(&arrivals, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
        asm volatile(R"(
            ds_read_b32 v20, %0
            s_waitcnt lgkmcnt(0)
            s_branch 2f
        1:  s_sleep 1
            ds_read_b32 v20, %0
            s_waitcnt lgkmcnt(0)
        2:  v_readfirstlane_b32 s20, v20
            .rept 60
            s_nop 0
            .endr
            s_cmp_lt_u32 s20, 4
            s_cbranch_scc1 1b)" ::"v"(hidden(unsigned(uintptr_t(&arrivals))))
                     : "v20", "s20", "scc", "memory");
    }
    out[threadIdx.x] = values[threadIdx.x ^ 64]; // lds-race
}

KERNEL both_forgotten(int *data, int *flag, int *out) {
    if (id() == 0) {
        data[hidden(0)] = 42; // with
        __hip_atomic_fetch_add(flag, 1, bug ? __ATOMIC_RELAXED : __ATOMIC_RELEASE,
                               __HIP_MEMORY_SCOPE_AGENT);
    } else if (id() == 64) {
        while (!__hip_atomic_load(flag, bug ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE,
                                  __HIP_MEMORY_SCOPE_AGENT)) {
        }
        *out = data[hidden(0)]; // global-race
    }
}

// The last workgroup to arrive sums the others' parts.
KERNEL fence_too_narrow(int *parts, int *arrived, int *out) {
    if (threadIdx.x)
        return;
    parts[blockIdx.x] = 1; // with
    bug ? __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "wavefront") : __threadfence();
    if (atomicAdd(arrived, 1) != 3)
        return;
    bug ? __threadfence_block() : __threadfence();
    for (unsigned i = 0; i < 4; i++)
        *out += parts[hidden(i)]; // global-race
}

KERNEL outside_the_lock(int *lock, int *total) {
    if (threadIdx.x)
        return;
    while (atomicCAS(lock, 0, 1)) {
    }
    __threadfence();
    if (!bug)
        total[hidden(0)] += 1;
    __threadfence();
    atomicExch(lock, 0);
    if (bug)
        total[hidden(0)] += 1; // global-race
}

KERNEL two_streams(int *data, int value) {
    data[id()] = value; // global-race
}

KERNEL event_forgotten(const int *in, int *out) {
    int value = in[id()];  // global-race
    out[id()] = value + 1; // with
}

KERNEL barrier_in_a_branch(int *out) {
    if (!bug || __builtin_amdgcn_readfirstlane(id()) < 64)
        __syncthreads(); // divergent-barrier
    out[id()] = 1;       // with
}

KERNEL early_return_forgotten(int *out, unsigned count) {
    __shared__ int tile[128];
    if (id() >= count) {
        out[id()] = -1;
        if (!bug)
            return;
    } else {
        tile[id()] = 1;
        __syncthreads(); // divergent-barrier
    }
    out[id()] = tile[id() < count ? count - 1 - id() : hidden(id())]; // with
}

KERNEL barrier_in_each_branch(int *out) {
    if (bug && __builtin_amdgcn_readfirstlane(id()) < 64) {
        __syncthreads(); // divergent-barrier
        asm volatile("s_nop 1");
    } else {
        asm volatile("s_nop 2");
        __syncthreads(); // with
        asm volatile("s_nop 3");
    }
    out[id()] = 1;
}

KERNEL uneven_loop(int *out) {
    int rounds = 2 + (bug ? __builtin_amdgcn_readfirstlane(id()) / 64 : 0);
#pragma unroll 1
    for (int i = 0; i < rounds; i++)
        __syncthreads(); // divergent-barrier
    out[id()] = rounds;  // with
}

// No workgroup writes near the table until the last, long after the first has read it.
KERNEL table_changed_at_the_end(int *table, int *out) {
    out[id()] = table[blockIdx.x ? 1024 + threadIdx.x : hidden(threadIdx.x * 7 % 128)]; // with
    if (id() == gridDim.x * blockDim.x - 1)
        table[bug ? 100 : 200] = 1; // global-race
}

// It reads more than the check can put off, and only then what another wave writes.
KERNEL read_after_very_many(int *table, int *cells, int *out, unsigned rounds) {
    int sum = 0;
#pragma nounroll
    for (unsigned round = 0; round < rounds; round++)
        sum += table[(threadIdx.x * threadIdx.x + round) % 128];
    out[id()] = sum;
    if (id() == 0)
        out[0] = cells[hidden(0)]; // with
    __builtin_amdgcn_wave_barrier();
    if (hidden(id()) == 64)
        cells[bug ? 0 : 1] = 1; // global-race
}

// A dword has room for one reader. In these four, the writer's own read must not take it.
KERNEL increment_long_after(int *cell, int *out, unsigned writer) {
    if (blockIdx.x == 0)
        out[id()] = cell[hidden(0)]; // with
    if (id() == writer)
        cell[hidden(!bug)] += 1; // global-race
}

KERNEL increment_on_another_stream(int *cells, int *out) {
    if (out)
        out[id()] = cells[hidden(id())]; // with
    __builtin_amdgcn_wave_barrier();
    if (!out)
        cells[id() + (bug ? 0 : 64)] += 1; // global-race
}

KERNEL read_again_far_and_wide(int *cells, int *out) {
    int sum = threadIdx.x < 32 ? cells[hidden(threadIdx.x)] : 0;
    __syncthreads();
    if (threadIdx.x < 32)
        sum += cells[hidden(threadIdx.x * 50000)]; // with
    __builtin_amdgcn_wave_barrier();
    if (hidden(threadIdx.x) == 64)
        cells[!bug] = 7; // global-race
    out[id()] = sum;
}

// Meanwhile the second workgroup works in place, elsewhere.
KERNEL divided_by_the_first(int *cells, int *others) {
    int *own = blockIdx.x ? others + threadIdx.x : cells;
    unsigned value = own[hidden(0)]; // with
    for (unsigned round = 0; round < (blockIdx.x ? 2000 : 40000); round++)
        value = hidden(value * 3 + round);
    if (blockIdx.x || threadIdx.x == 0)
        own[hidden(!bug && !blockIdx.x)] = value; // global-race
}

KERNEL table_used_before(int *table, int *out) {
    if (blockIdx.x == 0)
        out[id()] = table[hidden(id())]; // with
    __builtin_amdgcn_wave_barrier();
    if (hidden(blockIdx.x) == 7)
        table[hidden(threadIdx.x + (bug ? 0 : 64))] = 3; // global-race
}

// The padding makes the compiler branch round the scalar load, which ignores EXEC.
#define PAD "s_nop 0\ns_nop 0\ns_nop 0\ns_nop 0\n"
#define SCALAR_LOAD "s_load_dword s20, %1, 0\ns_waitcnt lgkmcnt(0)\nv_mov_b32 %0, s20\n" PAD PAD PAD

KERNEL scalar_read_in_a_branch(int *cell, int *out) {
    int seen = 0;
    if (hidden(id() * id()) == (bug ? 128 * 128 : 0))
        asm volatile(SCALAR_LOAD : "=v"(seen) : "s"(cell) : "s20"); // with
    out[id()] = seen;
    if (id() == 0)
        *cell = seen + 1; // global-race
}

template <bool bug> void use_streams() {
    int *data = zeros(64), *passed = zeros(64), *out = zeros(64);
    hipStream_t first, second;
    hipEvent_t written;
    HIP(hipStreamCreate(&first));
    HIP(hipStreamCreate(&second));
    HIP(hipEventCreate(&written));
    two_streams<bug><<<1, 64, 0, first>>>(data, 1);
    two_streams<bug><<<1, 64, 0, bug ? second : first>>>(data, 2);
    HIP(hipDeviceSynchronize());
    event_forgotten<bug><<<1, 64, 0, first>>>(data, passed);
    if (!bug) {
        HIP(hipEventRecord(written, first));
        HIP(hipStreamWaitEvent(second, written, 0));
    }
    event_forgotten<bug><<<1, 64, 0, second>>>(passed, out);
}

// The host does not wait between these, since that would order them.
template <bool bug> void use_streams_slowly() {
    int *cells = zeros(128), *table = zeros(128), *out = zeros(64), *other = zeros(64);
    hipStream_t first, second;
    HIP(hipStreamCreate(&first));
    HIP(hipStreamCreate(&second));
    HIP(hipDeviceSynchronize());
    increment_on_another_stream<bug><<<1, 64, 0, first>>>(cells, other);
    usleep(50000);
    increment_on_another_stream<bug><<<1, 64, 0, second>>>(cells, nullptr);
    table_used_before<bug><<<1, 64, 0, second>>>(table, out);
    usleep(50000);
    two_streams<bug><<<1, 64, 0, first>>>(other, 1);
    usleep(50000);
    table_used_before<bug><<<8, 64, 0, second>>>(table, out);
}

template <bool bug> void launch_all() {
    int *out = zeros(512), *cells = zeros(512);
    reverse_tile<bug><<<1, 128>>>(out);
    tile_reused<bug><<<1, 128>>>(out);
    read_long_before<bug><<<1, 128>>>(out);
    one_round_strays<bug><<<8, 128>>>(zeros(1024));
    one_lane_too_many<bug><<<1, 128>>>(out);
    two_lds_writers<bug><<<1, 128>>>(out);
    broadcast_too_soon<bug><<<1, 128>>>(out);
    bins_not_cleared_yet<bug><<<1, 128>>>(out);
    wave_size_assumed<bug><<<1, 256>>>(out);
    neighbouring_bytes<bug><<<1, 128>>>(zeros<char>(128));
    counter_in_lds<bug><<<1, 256>>>(out);
    block_index_forgotten<bug><<<16, 32>>>(out);
    plain_increment<bug><<<16, 64>>>(zeros(1));
    stencil_in_place<bug><<<4, 64>>>(cells, bug ? cells : out);
    global_between_waves<bug><<<1, 128>>>(cells, out);
    barrier_spans_no_grid<bug><<<2, 128>>>(cells, out);
    cleared_while_counting<bug><<<3, 64>>>(zeros(1), out);
    flag_without_fences<bug><<<2, 64>>>(cells, zeros(1), out);
    acquire_forgotten<bug><<<2, 64>>>(cells, zeros(1), out);
    software_barrier<bug><<<1, 128>>>(zeros(128));
    both_forgotten<bug><<<2, 64>>>(cells, zeros(1), out);
    fence_too_narrow<bug><<<4, 64>>>(cells, zeros(1), out);
    outside_the_lock<bug><<<16, 64>>>(zeros(1), zeros(1));
    barrier_in_a_branch<bug><<<1, 128>>>(out);
    early_return_forgotten<bug><<<1, 128>>>(out, 64);
    barrier_in_each_branch<bug><<<1, 128>>>(out);
    uneven_loop<bug><<<1, 128>>>(out);
    scalar_read_in_a_branch<bug><<<2, 128>>>(zeros(1), out);
    table_changed_at_the_end<bug><<<64, 128>>>(zeros(2048), zeros(8192));
    read_after_very_many<bug><<<1, 128>>>(zeros(128), zeros(4096), out, 230000);
    increment_long_after<bug><<<2000, 64>>>(zeros(2), zeros(64), 1999 * 64);
    read_again_far_and_wide<bug><<<1, 128>>>(zeros(1600000), out);
    divided_by_the_first<bug><<<2, 128>>>(zeros(2), zeros(128));
    use_streams<bug>();
    use_streams_slowly<bug>();
}

MAIN
