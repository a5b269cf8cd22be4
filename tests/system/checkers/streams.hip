// Faults in the order of calls. A comment names the finding whose side that line submits or is, and
// "with" marks the other side. Each scene has kernels of its own, so that no two findings fold.
#include "../../../include/wavejit/pool.h"
#include "cases.h"

#include <unistd.h>

#define SCENE template <bool bug> void
#define WRITER(name)                                                                               \
    __global__ void name(int *data, unsigned count) {                                              \
        for (unsigned i = id(); i < count; i += 64)                                                \
            data[i] = int(i + 1);                                                                  \
    }
#define READER(name)                                                                               \
    __global__ void name(const int *data, int *out) {                                              \
        out[id()] = data[id()];                                                                    \
    }

enum { SMALL = 64, LARGE = 1 << 18 };
const hipMemcpyKind ANY = hipMemcpyDefault;
hipStream_t first, second;

void order_if(bool wanted) {
    hipEvent_t event;
    HIP(hipEventCreate(&event));
    HIP(hipEventRecord(event, first));
    if (wanted)
        HIP(hipStreamWaitEvent(second, event, 0));
}

int *pinned(size_t count) {
    int *data;
    HIP(hipHostMalloc(&data, count * sizeof(int)));
    memset(data, 0, count * sizeof(int));
    return data;
}

void expect(bool holds) {
    static volatile bool sink;
    sink = holds;
}

WRITER(before_download)
SCENE download_too_soon() {
    int *data = zeros(LARGE), *host = pinned(LARGE);
    before_download<<<1, 64, 0, first>>>(data, LARGE); // with
    order_if(!bug);
    HIP(hipMemcpyAsync(host, data, LARGE * sizeof(int), ANY, second)); // global-race
}

READER(after_upload)
SCENE upload_not_awaited() {
    int *data = zeros(LARGE), *host = pinned(LARGE), *out = zeros(64);
    HIP(hipMemcpyAsync(data, host, LARGE * sizeof(int), ANY, first)); // with
    order_if(!bug);
    after_upload<<<1, 64, 0, second>>>(data, out); // global-race
}

READER(after_fill)
SCENE fill_not_awaited() {
    int *data = zeros(SMALL), *out = zeros(64);
    HIP(hipMemsetAsync(data, 1, SMALL * sizeof(int), first)); // with
    order_if(!bug);
    after_fill<<<1, 64, 0, second>>>(data, out); // global-race
}

WRITER(before_copy)
SCENE device_copy_too_soon() {
    int *data = zeros(SMALL), *out = zeros(SMALL);
    before_copy<<<1, 64, 0, first>>>(data, SMALL); // with
    order_if(!bug);
    HIP(hipMemcpyAsync(out, data, SMALL * sizeof(int), ANY, second)); // global-race
}

WRITER(long_ago)
READER(much_later)
SCENE sleep_is_no_wait() {
    int *data = zeros(SMALL), *out = zeros(64);
    long_ago<<<1, 64, 0, first>>>(data, SMALL); // with
    order_if(false);
    usleep(20000);
    if (!bug)
        HIP(hipStreamSynchronize(first));
    much_later<<<1, 64, 0, second>>>(data, out); // global-race
}

WRITER(before_a_word)
SCENE small_download_too_soon() {
    int *data = zeros(SMALL), word;
    before_a_word<<<1, 64, 0, first>>>(data, SMALL);                               // with
    HIP(hipMemcpyWithStream(&word, data, sizeof word, ANY, bug ? second : first)); // global-race
}

// HIP retires the kernel behind the event, and then leaves out the wait for it.
WRITER(timed)
SCENE download_after_an_event() {
    int *data = zeros(SMALL), host[SMALL];
    timed<<<1, 64, 0, first>>>(data, SMALL); // with
    order_if(false);
    usleep(20000);
    HIP(hipMemcpyWithStream(host, data, sizeof host, ANY, bug ? second : first)); // global-race
}

WRITER(behind_an_event)
SCENE wait_for_another_stream() {
    int *data = pinned(SMALL);
    behind_an_event<<<1, 64, 0, first>>>(data, SMALL); // with
    order_if(!bug);
    HIP(hipStreamSynchronize(second));
    expect(data[5] == 6); // global-race
}

WRITER(announced)
SCENE stream_raises_a_flag() {
    int *data = pinned(SMALL), *flag = pinned(2);
    announced<<<1, 64, 0, first>>>(data, SMALL); // with
    HIP(hipStreamWriteValue32(bug ? second : first, flag, 1, 0));
    while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE)) {
    }
    expect(data[5] == 6); // global-race
}

WRITER(in_one_half)
SCENE system_call_on_the_other_half() {
    int *data = pinned(2 * SMALL), ends[2];
    in_one_half<<<1, 64, 0, first>>>(data, SMALL);
    if (pipe(ends) || write(ends[1], data + SMALL, 4) != 4)
        exit(3);
}

WRITER(for_the_host)
SCENE host_reads_pinned() {
    int *data = pinned(SMALL);
    for_the_host<<<1, 64, 0, first>>>(data, SMALL); // with
    HIP(hipStreamSynchronize(bug ? second : first));
    expect(data[5] == 6); // global-race
}

READER(from_the_host)
SCENE host_writes_managed() {
    int *data, *out = zeros(64);
    HIP(hipMallocManaged(&data, SMALL * sizeof(int)));
    memset(data, 0, SMALL * sizeof(int));
    from_the_host<<<1, 64, 0, first>>>(data, out); // with
    if (!bug)
        HIP(hipDeviceSynchronize());
    *static_cast<volatile int *>(data) = 1; // global-race
}

SCENE host_reads_download() {
    int *data = zeros(LARGE), *host = pinned(LARGE);
    hipEvent_t copied;
    HIP(hipEventCreate(&copied));
    HIP(hipMemcpyAsync(host, data, LARGE * sizeof(int), ANY, first)); // with
    HIP(hipEventRecord(copied, first));
    while (!bug && hipEventQuery(copied) == hipErrorNotReady)
        (void)hipGetLastError();
    expect(host[LARGE / 2] == 0); // global-race
}

SCENE host_reads_registered() {
    int *data = zeros(LARGE), *host = static_cast<int *>(aligned_alloc(4096, LARGE * sizeof(int)));
    HIP(hipHostRegister(host, LARGE * sizeof(int), 0));
    HIP(hipMemcpyAsync(host, data, LARGE * sizeof(int), ANY, first)); // with
    HIP(hipStreamSynchronize(bug ? second : first));
    expect(host[LARGE / 2] == 0); // global-race
}

int *block(size_t count) {
    void *data;
    HIP(hipMallocAsync(&data, count * sizeof(int), first));
    return static_cast<int *>(data);
}

WRITER(past_a_block)
SCENE block_overrun() {
    past_a_block<<<1, 64, 0, first>>>(block(100), 100 + bug); // out-of-bounds
}

WRITER(into_the_next_block)
SCENE blocks_side_by_side() {
    int *data = block(SMALL);
    block(SMALL);
    into_the_next_block<<<1, 64, 0, first>>>(data, SMALL + bug); // out-of-bounds
}

WRITER(past_a_used_block)
SCENE smaller_block_in_its_place() {
    HIP(hipFreeAsync(block(LARGE), first));
    past_a_used_block<<<1, 64, 0, first>>>(block(LARGE - 1), LARGE - !bug); // out-of-bounds
}

WRITER(after_release)
SCENE freed_in_the_same_stream() {
    int *data = block(SMALL);
    if (bug)
        HIP(hipFreeAsync(data, first));
    after_release<<<1, 64, 0, first>>>(data, SMALL); // use-after-free
}

WRITER(beside_release)
SCENE freed_in_another_stream() {
    int *data = block(SMALL);
    beside_release<<<1, 64, 0, first>>>(data, SMALL); // use-after-free
    order_if(!bug);
    HIP(hipFreeAsync(data, second));
}

WRITER(too_early)
SCENE allocated_in_another_stream() {
    int *data = block(SMALL);
    order_if(!bug);
    too_early<<<1, 64, 0, second>>>(data, SMALL); // use-before-allocation
}

WRITER(behind_an_old_event)
SCENE event_before_the_allocation() {
    int *data = bug ? nullptr : block(SMALL);
    order_if(true);
    data = bug ? block(SMALL) : data;
    behind_an_old_event<<<1, 64, 0, second>>>(data, SMALL); // use-before-allocation
}

// An allocator of the program's own.
int *carve(size_t count, wavejit_block_event event) {
    static int *next = unwritten(4096);
    int *data = next;
    next += count + 16;
    wavejit_block(event, data, count * sizeof(int), first);
    return data;
}

WRITER(past_a_piece)
SCENE piece_overrun() {
    past_a_piece<<<1, 64>>>(carve(10, WAVEJIT_ALLOCATED), 10 + bug); // out-of-bounds
}

WRITER(in_a_freed_piece)
SCENE piece_freed() {
    int *data = carve(SMALL, WAVEJIT_ALLOCATED);
    if (bug)
        wavejit_block(WAVEJIT_FREED, data, 0, nullptr);
    in_a_freed_piece<<<1, 64>>>(data, SMALL); // use-after-free
}

WRITER(before_a_piece)
SCENE piece_of_another_stream() {
    int *data = carve(SMALL, WAVEJIT_ALLOCATED_IN_STREAM);
    before_a_piece<<<1, 64, 0, bug ? second : first>>>(data, SMALL); // use-before-allocation
}

template <bool bug> void launch_all() {
    HIP(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
    HIP(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    for (auto scene : {download_too_soon<bug>,
                       upload_not_awaited<bug>,
                       fill_not_awaited<bug>,
                       device_copy_too_soon<bug>,
                       sleep_is_no_wait<bug>,
                       small_download_too_soon<bug>,
                       download_after_an_event<bug>,
                       wait_for_another_stream<bug>,
                       stream_raises_a_flag<bug>,
                       system_call_on_the_other_half<bug>,
                       host_reads_pinned<bug>,
                       host_writes_managed<bug>,
                       host_reads_download<bug>,
                       host_reads_registered<bug>,
                       block_overrun<bug>,
                       blocks_side_by_side<bug>,
                       smaller_block_in_its_place<bug>,
                       freed_in_the_same_stream<bug>,
                       freed_in_another_stream<bug>,
                       allocated_in_another_stream<bug>,
                       event_before_the_allocation<bug>,
                       piece_overrun<bug>,
                       piece_freed<bug>,
                       piece_of_another_stream<bug>}) {
        scene();
        HIP(hipDeviceSynchronize());
    }
}

MAIN
