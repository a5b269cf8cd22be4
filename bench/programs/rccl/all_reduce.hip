// Times all-reduces among MPI's ranks: RCCL's on the GPUs, and MPI's own on host buffers.
#include "../measure.h"

#include <mpi.h>
#include <rccl/rccl.h>
#include <vector>

#define RCCL(call) require((call) == ncclSuccess, #call)

const size_t large = (64 << 20) / sizeof(float), small = 4096 / sizeof(float);
const double warm_up_seconds = 5;
const int timed_batches = 30;
int rank, ranks;

// The slowest rank's mean over a batch, so that all ranks agree on when to stop.
template <class F> double time_batch(int size, F work) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = seconds();
    for (int i = 0; i < size; i++)
        work();
    double each = (seconds() - start) / size;
    MPI_Allreduce(MPI_IN_PLACE, &each, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return each;
}

template <class F> double best_batch(int size, F work) {
    double best = 1e9;
    for (int i = 0; i < timed_batches; i++)
        best = std::min(best, time_batch(size, work));
    return best;
}

float input(int of_rank, size_t i) {
    return float((i * 7 + size_t(of_rank) * 1000) % 65521);
}

void check(const std::vector<float> &sums, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float sum = 0;
        for (int other = 0; other < ranks; other++)
            sum += input(other, i);
        REQUIRE(sums[i] == sum);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    std::vector<float> values(large), sums(large);
    for (size_t i = 0; i < large; i++)
        values[i] = input(rank, i);
    double host = best_batch(3, [&] {
        MPI_Allreduce(values.data(), sums.data(), large, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    });
    check(sums, large);

    ncclUniqueId id;
    ncclComm_t communicator;
    hipStream_t stream;
    float *in, *out;
    HIP(hipSetDevice(rank));
    if (rank == 0)
        RCCL(ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    RCCL(ncclCommInitRank(&communicator, ranks, id, rank));
    HIP(hipStreamCreate(&stream));
    HIP(hipMalloc(&in, large * sizeof *in));
    HIP(hipMalloc(&out, large * sizeof *out));
    HIP(hipMemcpy(in, values.data(), large * sizeof *in, hipMemcpyHostToDevice));
    auto time_on_gpus = [&](size_t count, int batch) {
        auto work = [&] {
            RCCL(ncclAllReduce(in, out, count, ncclFloat, ncclSum, communicator, stream));
            HIP(hipStreamSynchronize(stream));
        };
        for (double left = warm_up_seconds; left > 0;)
            left -= batch * time_batch(batch, work);
        HIP(hipMemsetAsync(out, 0, count * sizeof *out, stream));
        double best = best_batch(batch, work);
        HIP(hipMemcpy(sums.data(), out, count * sizeof *out, hipMemcpyDeviceToHost));
        check(sums, count);
        return best;
    };
    double of_large = time_on_gpus(large, 3), of_small = time_on_gpus(small, 100);
    if (rank == 0)
        printf("{\"host\": %g, \"large\": %g, \"small\": %g}\n", host, of_large, of_small);
    RCCL(ncclCommDestroy(communicator));
    MPI_Finalize();
}
