// Two processes on two GPUs work on the same memory, which outlives its owner's hold on it.
// wavejit: --gpus 2
#include "partner.h"
#include "stir.h"

// Small ones are pieces of one block of ROCr's.
const unsigned counts[] = {1000, 70000, 1200000};

std::vector<unsigned> fetch(const unsigned *data, unsigned count) {
    std::vector<unsigned> values(count);
    HIP(hipMemcpy(values.data(), data, count * sizeof *data, hipMemcpyDeviceToHost));
    return values;
}

unsigned *open_next(const Line &line) {
    void *data;
    HIP(hipIpcOpenMemHandle(&data, line.receive<hipIpcMemHandle_t>(),
                            hipIpcMemLazyEnablePeerAccess));
    return static_cast<unsigned *>(data);
}

void offer(const Line &line, unsigned *data) {
    hipIpcMemHandle_t handle;
    HIP(hipIpcGetMemHandle(&handle, data));
    line.send(handle);
}

void owner(const Line &line) {
    for (unsigned count : counts) {
        auto values = random_words(count, count);
        Buffer<unsigned> before(500), shared(values);
        offer(line, shared.data);
        line.meet();
        expect("the other's work", shared.read(), stirred(values, 1));
        stir_on_gpu(shared.data, count, 2);
        HIP(hipDeviceSynchronize());
        line.meet();
        line.meet();
    }
    {
        Buffer<unsigned> freed(random_words(counts[2], 3));
        offer(line, freed.data);
        line.meet();
    }
    Buffer<unsigned> last(random_words(counts[2], 4));
    offer(line, last.data);
    line.meet();
    _exit(failures != 0);
}

int main() {
    Partner line(owner);
    HIP(hipSetDevice(1));
    for (unsigned count : counts) {
        unsigned *shared = open_next(line);
        auto values = random_words(count, count);
        expect("the owner's values", fetch(shared, count), values);
        stir_on_gpu(shared, count, 1);
        HIP(hipDeviceSynchronize());
        line.meet();
        line.meet();
        expect("the owner's work", fetch(shared, count), stirred(stirred(values, 1), 2));
        HIP(hipIpcCloseMemHandle(shared));
        line.meet();
    }
    unsigned *freed = open_next(line);
    line.meet();
    unsigned *last = open_next(line);
    line.meet();
    REQUIRE(line.status() == 0);
    stir_on_gpu(last, counts[2], 5);
    expect("freed by its owner", fetch(freed, counts[2]), random_words(counts[2], 3));
    expect("left by its owner", fetch(last, counts[2]), stirred(random_words(counts[2], 4), 5));
    HIP(hipIpcCloseMemHandle(freed));
    HIP(hipIpcCloseMemHandle(last));
    return finish();
}
