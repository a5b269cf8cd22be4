// Starting from an MPI communicator. The library needs no MPI, so this is compiled into programs
// that have included mpi.h, or that define HAVE_EXTERNAL_MPI. Include it through rocshmem.h.
#pragma once
#include "host.h"

#include <mpi.h>

ROCSHMEMX_BEGIN

static inline int rocshmemx_init_with_mpi(MPI_Comm comm) {
    int has_mpi = 0, rank, size, provided;
    rocshmem_uniqueid_t uid = {{0}};
    rocshmem_init_attr_t attr;
    // Before MPI starts, the only communicator is that of all the launcher's ranks.
    if (MPI_Initialized(&has_mpi) != MPI_SUCCESS || !has_mpi)
        return rocshmem_init_thread(ROCSHMEM_THREAD_MULTIPLE, &provided);
    comm = comm == MPI_COMM_NULL ? MPI_COMM_WORLD : comm;
    if (MPI_Comm_rank(comm, &rank) != MPI_SUCCESS || MPI_Comm_size(comm, &size) != MPI_SUCCESS ||
        rocshmem_get_uniqueid(&uid) ||
        MPI_Bcast(&uid, sizeof uid, MPI_BYTE, 0, comm) != MPI_SUCCESS ||
        rocshmem_set_attr_uniqueid_args(rank, size, &uid, &attr))
        return ROCSHMEM_ERROR;
    return rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attr);
}

static inline int rocshmemx_init_attr(unsigned flags, const rocshmem_init_attr_t *attr) {
    if (flags != ROCSHMEM_INIT_WITH_MPI_COMM || !attr)
        return rocshmem_init_attr(flags, attr);
    return rocshmemx_init_with_mpi(attr->mpi_comm ? *(MPI_Comm *)attr->mpi_comm : MPI_COMM_NULL);
}
#define rocshmem_init_attr rocshmemx_init_attr

#ifdef __cplusplus
static inline void rocshmem_init(MPI_Comm comm) {
    rocshmemx_init_with_mpi(comm);
}

static inline int rocshmem_init_thread(int, int *provided, MPI_Comm comm) {
    *provided = ROCSHMEM_THREAD_MULTIPLE;
    return rocshmemx_init_with_mpi(comm);
}
#endif

ROCSHMEMX_END
