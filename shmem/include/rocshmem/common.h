// The types and constants of the interface.
#pragma once
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define ROCSHMEMX_ANYWHERE __host__ __device__ static inline
#else
#include <hip/hip_runtime_api.h>
#define ROCSHMEMX_ANYWHERE static inline
#endif
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ROCSHMEMX_BEGIN namespace rocshmem {
#define ROCSHMEMX_END }
#else
#define ROCSHMEMX_BEGIN
#define ROCSHMEMX_END
#endif

#define ROCSHMEM_UNIQUE_ID_BYTES 128

ROCSHMEMX_BEGIN

enum { ROCSHMEM_SUCCESS, ROCSHMEM_ERROR };
enum { ROCSHMEM_SIGNAL_SET, ROCSHMEM_SIGNAL_ADD };
enum { ROCSHMEM_INIT_WITH_MPI_COMM, ROCSHMEM_INIT_WITH_UNIQUEID };
enum { ROCSHMEM_TEAM_DEFAULT_CONFIGS, ROCSHMEM_TEAM_NUM_CONTEXTS };
enum {
    ROCSHMEM_CMP_EQ,
    ROCSHMEM_CMP_NE,
    ROCSHMEM_CMP_GT,
    ROCSHMEM_CMP_GE,
    ROCSHMEM_CMP_LT,
    ROCSHMEM_CMP_LE,
};
enum {
    ROCSHMEM_THREAD_SINGLE,
    ROCSHMEM_THREAD_FUNNELED,
    ROCSHMEM_THREAD_WG_FUNNELED,
    ROCSHMEM_THREAD_SERIALIZED,
    ROCSHMEM_THREAD_MULTIPLE,
};
enum {
    ROCSHMEM_CTX_ZERO = 0,
    ROCSHMEM_CTX_NOSTORE = 1,
    ROCSHMEM_CTX_SERIALIZED = 2,
    ROCSHMEM_CTX_WG_PRIVATE = 4,
    ROCSHMEM_CTX_SHARED = 8,
};

typedef uint64_t rocshmem_team_t;
static const rocshmem_team_t ROCSHMEM_TEAM_INVALID = 0;
static const rocshmem_team_t ROCSHMEM_TEAM_WORLD = 1;
static const rocshmem_team_t ROCSHMEM_TEAM_SHARED = 1;

// Peers' memory is reached directly, so a context is only the team by which it numbers PEs.
typedef rocshmem_team_t rocshmem_ctx_t;
static const rocshmem_ctx_t ROCSHMEM_CTX_INVALID = 0;
static const rocshmem_ctx_t ROCSHMEM_CTX_DEFAULT = 1;

typedef struct {
    int num_contexts;
} rocshmem_team_config_t;

typedef struct {
    uint8_t bytes[ROCSHMEM_UNIQUE_ID_BYTES];
} rocshmem_uniqueid_t;

typedef struct {
    int32_t rank, nranks;
    rocshmem_uniqueid_t uid;
    void *mpi_comm;
} rocshmem_init_attr_t;

ROCSHMEMX_END
