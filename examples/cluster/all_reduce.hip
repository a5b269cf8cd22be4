// An all-reduce over every GPU of an MPI job, with one rank for each. See docs/multi-gpu.md.
#include <hip/hip_runtime.h>
#include <mpi.h>
#include <rccl/rccl.h>

#include <cstdio>
#include <unistd.h>
#include <vector>

// MPI, HIP and RCCL all give 0 for success.
#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (call) {                                                                                \
            fprintf(stderr, "%s failed\n", #call);                                                 \
            MPI_Abort(MPI_COMM_WORLD, 1);                                                          \
        }                                                                                          \
    } while (0)

__global__ void fill(int *values, int rank) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = int(i) * (rank + 1);
}

int main(int argc, char **argv) {
    int rank, ranks, gpu;
    MPI_Comm neighbours;
    CHECK(MPI_Init(&argc, &argv));
    CHECK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    CHECK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    CHECK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours));
    CHECK(MPI_Comm_rank(neighbours, &gpu));
    CHECK(hipSetDevice(gpu));

    ncclUniqueId id;
    ncclComm_t communicator;
    if (rank == 0)
        CHECK(ncclGetUniqueId(&id));
    CHECK(MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD));
    CHECK(ncclCommInitRank(&communicator, ranks, id, rank));

    const int count = 1 << 18;
    int *values;
    std::vector<int> sums(count);
    CHECK(hipMalloc(&values, count * sizeof(int)));
    fill<<<count / 256, 256>>>(values, rank);
    CHECK(ncclAllReduce(values, values, count, ncclInt, ncclSum, communicator, nullptr));
    CHECK(hipMemcpy(sums.data(), values, count * sizeof(int), hipMemcpyDeviceToHost));
    for (int i = 0; i < count; i++)
        CHECK(sums[i] != i * (ranks * (ranks + 1) / 2));

    char host[256], address[32];
    CHECK(gethostname(host, sizeof host));
    CHECK(hipDeviceGetPCIBusId(address, sizeof address, gpu));
    fflush(stdout);
    printf("rank %d on %s, GPU %s: the sums are right\n", rank, host, address);
    fflush(stdout);
    // A kernel can end before its last data is sent, and RCCL 5 would drop that data here.
    CHECK(MPI_Barrier(MPI_COMM_WORLD));
    CHECK(ncclCommDestroy(communicator));
    return MPI_Finalize();
}
