// A running kernel and the host take turns through coherent host memory.
// wavejit: --threads 1
#include "check.h"

struct Mailbox {
    unsigned turn, value;
};

template <class Answer> BOTH void converse(Mailbox *box, unsigned first_turn, Answer answer) {
    for (unsigned turn = first_turn; turn < 20; turn += 2) {
        while (__atomic_load_n(&box->turn, __ATOMIC_ACQUIRE) != turn) {
        }
        box->value = answer(box->value);
        __atomic_store_n(&box->turn, turn + 1, __ATOMIC_RELEASE);
    }
}

__global__ void gpu_side(Mailbox *box) {
    converse(box, 0, mix);
}

int main() {
    Mailbox *box;
    HIP(hipHostMalloc(&box, sizeof *box, hipHostMallocCoherent));
    *box = {};
    gpu_side<<<1, 1>>>(box);
    (void)hipStreamQuery(nullptr); // Makes the runtime submit the launch.
    converse(box, 1, [](unsigned value) { return value + 3; });
    HIP(hipDeviceSynchronize());
    unsigned want = 0;
    for (int i = 0; i < 10; i++)
        want = mix(want) + 3;
    REQUIRE(box->value == want);
    return finish();
}
