// Eight distinct GPUs and their links. Values go round them by peer copy, then by peer access.
// wavejit: --gpus 8
#include "stir.h"

#include <set>
#include <string>

const int gpus = 8;
const unsigned count = 30000;
const uint32_t xgmi = 4; // HSA_AMD_LINK_INFO_TYPE_XGMI.

void connect(int gpu) {
    for (int peer = 0; peer < gpus; peer++) {
        if (peer == gpu)
            continue;
        uint32_t link, hops;
        HIP(hipExtGetLinkTypeAndHopCount(gpu, peer, &link, &hops));
        REQUIRE(link == xgmi && hops == 1);
        HIP(hipDeviceEnablePeerAccess(peer, 0));
    }
}

int main() {
    int found;
    HIP(hipGetDeviceCount(&found));
    REQUIRE(found == gpus);
    std::set<std::string> addresses;
    unsigned *data[gpus];
    for (int gpu = 0; gpu < gpus; gpu++) {
        char address[32];
        HIP(hipDeviceGetPCIBusId(address, sizeof address, gpu));
        REQUIRE(addresses.insert(address).second);
        HIP(hipSetDevice(gpu));
        HIP(hipMalloc(&data[gpu], count * sizeof(unsigned)));
        connect(gpu);
    }
    auto want = random_words(count), got = want;
    HIP(hipMemcpy(data[0], want.data(), count * sizeof want[0], hipMemcpyHostToDevice));
    for (int gpu = 0; gpu < gpus; gpu++) {
        int next = (gpu + 1) % gpus;
        HIP(hipSetDevice(gpu));
        HIP(hipMemcpyPeer(data[next], next, data[gpu], gpu, count * sizeof want[0]));
        stir_on_gpu(data[next], count, gpu);
        HIP(hipDeviceSynchronize());
        want = stirred(want, gpu);
    }
    HIP(hipMemcpy(got.data(), data[0], count * sizeof got[0], hipMemcpyDeviceToHost));
    expect("after a round", got, want);
    return finish();
}
