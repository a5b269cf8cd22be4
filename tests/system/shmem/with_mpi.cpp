// The even and the odd ranks each start a job from their communicator, in each of AMD's ways.
#define HAVE_EXTERNAL_MPI
#define OMPI_SKIP_MPICXX
#include "check.h"

#include <rocshmem/rocshmem_config.h>

int main() {
    int rank, provided;
    MPI_Comm half;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    rocshmem_init_attr_t attr = {};
    attr.mpi_comm = &half;
    FOR(way, 3) {
        if (way == 0)
            rocshmem_init(half);
        else if (way == 1)
            CHECK(!rocshmem_init_thread(ROCSHMEM_THREAD_MULTIPLE, &provided, half));
        else
            CHECK(!rocshmem_init_attr(ROCSHMEM_INIT_WITH_MPI_COMM, &attr));
        learn_place();
        int *cell = static_cast<int *>(rocshmem_malloc(sizeof(int)));
        rocshmem_int_p(cell, rank, next);
        rocshmem_barrier_all();
        CHECK(me == rank / 2 && int(word_at(cell, sizeof(int))) == 2 * previous + rank % 2);
        rocshmem_finalize();
    }
    printf("rank %d was PE %d of %d\n", rank, me, pes);
    return MPI_Finalize();
}
