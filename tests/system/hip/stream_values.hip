// One stream waits for a value in memory that another writes.
#include "stir.h"

int main() {
    auto values = random_words(5000);
    Buffer<unsigned> buffer(values);
    uint64_t *flag;
    HIP(hipExtMallocWithFlags(reinterpret_cast<void **>(&flag), 8, hipMallocSignalMemory));
    *flag = 0;
    hipStream_t waiter, writer;
    HIP(hipStreamCreateWithFlags(&waiter, hipStreamNonBlocking));
    HIP(hipStreamCreateWithFlags(&writer, hipStreamNonBlocking));
    // The first launch of unoptimised code waits for its stream, while HIP sets up a heap.
    stir_on_gpu(buffer.data, 1, 0, waiter);
    values[0] = stirred(values, 0)[0];
    HIP(hipStreamSynchronize(waiter));
    HIP(hipStreamWaitValue64(waiter, flag, 5, hipStreamWaitValueGte, ~0ull));
    stir_on_gpu(buffer.data, buffer.count, 2, waiter);
    stir_on_gpu(buffer.data, buffer.count, 1, writer);
    HIP(hipStreamWriteValue64(writer, flag, 6, 0));
    HIP(hipStreamSynchronize(waiter));
    expect("values", buffer.read(), stirred(stirred(values, 1), 2));
    return finish();
}
