// Host threads that race to initialise the runtime, then allocate, launch and wait at once.
#include "stir.h"

#include <pthread.h>

void *work(void *seed) {
    hipStream_t stream;
    HIP(hipStreamCreate(&stream));
    for (unsigned round = 0; round < 10; round++) {
        auto values = random_words(1000 + 999 * round, uintptr_t(seed));
        Buffer<unsigned> buffer(values);
        stir_on_gpu(buffer.data, buffer.count, round, stream);
        HIP(hipStreamSynchronize(stream));
        expect("values", buffer.read(), stirred(values, round));
    }
    HIP(hipStreamDestroy(stream));
    return nullptr;
}

int main() {
    pthread_t threads[6];
    for (pthread_t &thread : threads)
        REQUIRE(
            !pthread_create(&thread, nullptr, work, reinterpret_cast<void *>(&thread - threads)));
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
    return finish();
}
