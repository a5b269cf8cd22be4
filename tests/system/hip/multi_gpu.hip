// Two GPUs: separate work, peer copies, peer access from a kernel, and an event between them.
// wavejit: --gpus 2
#include "stir.h"

int main() {
    int gpus, reachable;
    HIP(hipGetDeviceCount(&gpus));
    REQUIRE(gpus == 2);
    auto a = random_words(50000, 1), b = random_words(50000, 2);
    Buffer<unsigned> first(a);
    stir_on_gpu(first.data, first.count, 1);
    HIP(hipSetDevice(1));
    Buffer<unsigned> second(b);
    stir_on_gpu(second.data, second.count, 2);
    expect("GPU 1", second.read(), stirred(b, 2));
    HIP(hipSetDevice(0));
    expect("GPU 0", first.read(), a = stirred(a, 1));

    HIP(hipMemcpyPeer(second.data, 1, first.data, 0, a.size() * sizeof a[0]));
    HIP(hipDeviceSynchronize());
    expect("peer copy", second.read(), a);

    HIP(hipDeviceCanAccessPeer(&reachable, 0, 1));
    REQUIRE(reachable);
    HIP(hipDeviceEnablePeerAccess(1, 0));
    hipEvent_t written;
    HIP(hipEventCreate(&written));
    stir_on_gpu(second.data, second.count, 3);
    HIP(hipEventRecord(written));
    HIP(hipSetDevice(1));
    HIP(hipStreamWaitEvent(nullptr, written, 0));
    stir_on_gpu(second.data, second.count, 4);
    expect("peer access", second.read(), stirred(stirred(a, 3), 4));
    return finish();
}
