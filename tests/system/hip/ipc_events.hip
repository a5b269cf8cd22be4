// One process waits, on the host and then in a stream, for an event that another has recorded.
#include "partner.h"
#include "stir.h"

#include <hip/hip_ext.h>

const unsigned count = 20000;

__global__ void hold(const volatile int *released) {
    while (!*released)
        __builtin_amdgcn_s_sleep(10);
}

void recorder(const Line &line) {
    Buffer<unsigned> shared(random_words(count));
    hipEvent_t event;
    hipIpcMemHandle_t memory_handle;
    hipIpcEventHandle_t event_handle;
    hipStream_t stream;
    int *released;
    HIP(hipStreamCreate(&stream));
    HIP(hipHostMalloc(&released, sizeof *released, hipHostMallocCoherent));
    HIP(hipIpcGetMemHandle(&memory_handle, shared.data));
    line.send(memory_handle);
    for (unsigned salt : {1, 2}) {
        HIP(hipEventCreateWithFlags(&event, hipEventInterprocess | hipEventDisableTiming));
        HIP(hipIpcGetEventHandle(&event_handle, event));
        line.send(event_handle);
        line.meet();
        *released = 0;
#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR == 7
        // It tells other processes of a recording only once the event has been a launch's stop.
        hipExtLaunchKernelGGL(hold, 1, 1, 0, stream, nullptr, event, 0, released);
#else
        hold<<<1, 1, 0, stream>>>(released);
#endif
        stir_on_gpu(shared.data, count, salt, stream);
        HIP(hipEventRecord(event, stream));
        line.meet();
        line.meet();
        usleep(50000); // A wait that did not wait would be over by now.
        *released = 1;
        HIP(hipStreamSynchronize(stream));
        line.meet();
        HIP(hipEventDestroy(event));
    }
}

int main() {
    Partner line(recorder);
    void *shared;
    hipEvent_t event;
    hipStream_t stream;
    HIP(hipStreamCreate(&stream));
    HIP(hipIpcOpenMemHandle(&shared, line.receive<hipIpcMemHandle_t>(),
                            hipIpcMemLazyEnablePeerAccess));
    auto want = random_words(count), got = want;
    for (unsigned salt : {1, 2}) {
        HIP(hipIpcOpenEventHandle(&event, line.receive<hipIpcEventHandle_t>()));
        line.meet();
        line.meet();
        REQUIRE(hipEventQuery(event) == hipErrorNotReady);
        line.meet();
        HIP(salt == 1 ? hipEventSynchronize(event) : hipStreamWaitEvent(stream, event, 0));
        HIP(hipMemcpyAsync(got.data(), shared, count * sizeof got[0], hipMemcpyDefault, stream));
        HIP(hipStreamSynchronize(stream));
        expect("after the event", got, want = stirred(want, salt));
        HIP(hipEventQuery(event));
        HIP(hipEventDestroy(event));
        line.meet();
    }
    HIP(hipIpcCloseMemHandle(shared));
    REQUIRE(line.status() == 0);
    return finish();
}
