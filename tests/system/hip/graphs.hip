// A captured graph and a hand-built diamond, each launched several times.
#include "stir.h"

constexpr unsigned count = 4000, half = count / 2;

hipGraph_t captured(unsigned *values, hipStream_t stream) {
    hipGraph_t graph;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (unsigned salt : {1, 2, 3})
        stir_on_gpu(values, count, salt, stream);
    HIP(hipStreamEndCapture(stream, &graph));
    return graph;
}

hipGraphNode_t add_stir(hipGraph_t graph, std::vector<hipGraphNode_t> after, unsigned *values,
                        unsigned length, unsigned salt) {
    void *arguments[] = {&values, &length, &salt};
    hipKernelNodeParams launch = {};
    launch.func = reinterpret_cast<void *>(stir);
    launch.gridDim = blocks_for(length);
    launch.blockDim = 256;
    launch.kernelParams = arguments;
    hipGraphNode_t node;
    HIP(hipGraphAddKernelNode(&node, graph, after.data(), after.size(), &launch));
    return node;
}

hipGraph_t diamond(unsigned *values) {
    hipGraph_t graph;
    HIP(hipGraphCreate(&graph, 0));
    hipGraphNode_t top = add_stir(graph, {}, values, count, 1);
    hipGraphNode_t left = add_stir(graph, {top}, values, half, 2);
    hipGraphNode_t right = add_stir(graph, {top}, values + half, half, 2);
    add_stir(graph, {left, right}, values, count, 3);
    return graph;
}

int main() {
    auto want = random_words(count);
    Buffer<unsigned> buffer(want);
    hipStream_t stream;
    HIP(hipStreamCreate(&stream));
    for (hipGraph_t graph : {captured(buffer.data, stream), diamond(buffer.data)}) {
        hipGraphExec_t executable;
        HIP(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
        for (int i = 0; i < 3; i++) {
            HIP(hipGraphLaunch(executable, stream));
            HIP(hipStreamSynchronize(stream));
            want = stirred(stirred(stirred(want, 1), 2), 3);
        }
        expect("values", buffer.read(), want);
        HIP(hipGraphExecDestroy(executable));
        HIP(hipGraphDestroy(graph));
    }
    return finish();
}
