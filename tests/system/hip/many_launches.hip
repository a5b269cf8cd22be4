// Enough launches to wrap the queue's ring and reuse its signals and argument buffers.
#include "stir.h"

int main() {
    auto want = random_words(3);
    Buffer<unsigned> buffer(want);
    for (unsigned i = 0; i < 18000; i++) {
        stir<<<1, 3>>>(buffer.data, 3, i);
        want = stirred(want, i);
    }
    expect("values", buffer.read(), want);
    return finish();
}
