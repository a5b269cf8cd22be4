// Work that alternates between two streams, ordered by events alone.
#include "stir.h"

int main() {
    auto want = random_words(20000);
    Buffer<unsigned> buffer(want);
    hipStream_t streams[2];
    hipEvent_t done;
    for (hipStream_t &stream : streams)
        HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    for (unsigned step = 0; step < 20; step++) {
        hipStream_t stream = streams[step % 2];
        if (step) {
            HIP(hipStreamWaitEvent(stream, done, 0));
        }
        stir_on_gpu(buffer.data, buffer.count, step, stream);
        HIP(hipEventCreateWithFlags(&done,
                                    step % 3 ? hipEventBlockingSync : hipEventDisableTiming));
        HIP(hipEventRecord(done, stream));
        want = stirred(want, step);
    }
    HIP(hipEventSynchronize(done));
    REQUIRE(hipEventQuery(done) == hipSuccess);
    expect("values", buffer.read(), want);
    return finish();
}
