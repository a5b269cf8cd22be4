// The types and constants of the interface.
#pragma once
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif
#ifdef __HIP__
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
// HIP 5.7's header defines functions that are not inline, so only one unit could include it.
#if HIP_VERSION_MAJOR >= 6
#include <hip/hip_bf16.h>
#endif
#define ROCSHMEMX_BOTH_SIDES __host__ __device__
#else
#include <hip/hip_runtime_api.h>
#define ROCSHMEMX_BOTH_SIDES
#endif
#define ROCSHMEMX_ANYWHERE ROCSHMEMX_BOTH_SIDES static inline
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#include <array>
#define ROCSHMEMX_BEGIN namespace rocshmem {
#define ROCSHMEMX_END }
#else
#define ROCSHMEMX_BEGIN
#define ROCSHMEMX_END
#endif

// The version of OpenSHMEM, and that of AMD's library whose interface this is.
#define ROCSHMEM_MAJOR_VERSION 1
#define ROCSHMEM_MINOR_VERSION 4
#define ROCSHMEM_VENDOR_MAJOR_VERSION 3
#define ROCSHMEM_VENDOR_MINOR_VERSION 7
#define ROCSHMEM_VENDOR_PATCH_VERSION 0
#define ROCSHMEM_VERSION "3.7.0"
#define ROCSHMEM_VENDOR_STRING "wavejit's rocSHMEM " ROCSHMEM_VERSION
#define ROCSHMEM_MAX_NAME_LEN 64
#define ROCSHMEM_UNIQUE_ID_BYTES 128
#ifndef ATTR_NO_INLINE
#define ATTR_NO_INLINE
#endif

ROCSHMEMX_BEGIN

enum ROCSHMEM_STATUS { ROCSHMEM_SUCCESS, ROCSHMEM_ERROR };
enum ROCSHMEM_SIGNAL_OPS { ROCSHMEM_SIGNAL_SET, ROCSHMEM_SIGNAL_ADD };
enum { ROCSHMEM_INIT_WITH_MPI_COMM, ROCSHMEM_INIT_WITH_UNIQUEID };
enum rocshmem_team_configs { ROCSHMEM_TEAM_DEFAULT_CONFIGS, ROCSHMEM_TEAM_NUM_CONTEXTS };
enum ROCSHMEM_OP {
    ROCSHMEM_SUM,
    ROCSHMEM_MAX,
    ROCSHMEM_MIN,
    ROCSHMEM_PROD,
    ROCSHMEM_AND,
    ROCSHMEM_OR,
    ROCSHMEM_XOR,
    ROCSHMEM_REPLACE,
};
enum rocshmem_cmps {
    ROCSHMEM_CMP_EQ,
    ROCSHMEM_CMP_NE,
    ROCSHMEM_CMP_GT,
    ROCSHMEM_CMP_GE,
    ROCSHMEM_CMP_LT,
    ROCSHMEM_CMP_LE,
};
enum rocshmem_thread_ops {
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

// For the work arrays of OpenSHMEM's older collectives, which this library never touches.
static const size_t ROCSHMEM_REDUCE_MIN_WRKDATA_SIZE = 1024, ROCSHMEM_BARRIER_SYNC_SIZE = 256,
                    ROCSHMEM_REDUCE_SYNC_SIZE = 256, ROCSHMEM_BCAST_SYNC_SIZE = 256,
                    ROCSHMEM_ALLTOALL_SYNC_SIZE = 257, ROCSHMEM_FCOLLECT_SYNC_SIZE = 257,
                    ROCSHMEM_SYNC_VALUE = 0;

// A team's handle is a number. Peers' memory is reached directly, so a context is only the team by
// which it numbers PEs. C++ sees both in AMD's types, and the library is given the same 64 bits.
#ifdef __cplusplus
typedef uint64_t *rocshmem_team_t;
typedef struct rocshmem_ctx {
    void *ctx_opaque, *team_opaque;
    ROCSHMEMX_BOTH_SIDES friend bool operator==(rocshmem_ctx left, rocshmem_ctx right) {
        return left.ctx_opaque == right.ctx_opaque && left.team_opaque == right.team_opaque;
    }
    ROCSHMEMX_BOTH_SIDES friend bool operator!=(rocshmem_ctx left, rocshmem_ctx right) {
        return !(left == right);
    }
} rocshmem_ctx_t;
using rocshmem_uniqueid_t = std::array<uint8_t, ROCSHMEM_UNIQUE_ID_BYTES>;

// Kernels can name only a constant expression, which a cast to a pointer is under this builtin.
#ifdef __clang__
#define ROCSHMEMX_FIXED static constexpr
#else
#define ROCSHMEMX_FIXED static const
#endif
#define ROCSHMEMX_ONE(T) (__builtin_constant_p((T)1) ? (T)1 : (T)1)
ROCSHMEMX_FIXED rocshmem_team_t ROCSHMEM_TEAM_INVALID = nullptr;
ROCSHMEMX_FIXED rocshmem_team_t ROCSHMEM_TEAM_WORLD = ROCSHMEMX_ONE(rocshmem_team_t);
ROCSHMEMX_FIXED rocshmem_team_t ROCSHMEM_TEAM_SHARED = ROCSHMEMX_ONE(rocshmem_team_t);
ROCSHMEMX_FIXED rocshmem_ctx_t ROCSHMEM_CTX_INVALID = {nullptr, nullptr};
ROCSHMEMX_FIXED rocshmem_ctx_t ROCSHMEM_CTX_DEFAULT = {ROCSHMEMX_ONE(void *),
                                                       ROCSHMEMX_ONE(void *)};
#define ROCSHMEMX_TEAM_OF(ctx) ((rocshmem_team_t)(ctx).team_opaque)

namespace device {
using rocshmem::ROCSHMEM_TEAM_SHARED;
using rocshmem::ROCSHMEM_TEAM_WORLD;
} // namespace device

constexpr char VERSION[] = ROCSHMEM_VERSION;
#else
typedef uint64_t rocshmem_team_t;
typedef rocshmem_team_t rocshmem_ctx_t;
typedef struct {
    uint8_t bytes[ROCSHMEM_UNIQUE_ID_BYTES];
} rocshmem_uniqueid_t;

static const rocshmem_team_t ROCSHMEM_TEAM_INVALID = 0;
static const rocshmem_team_t ROCSHMEM_TEAM_WORLD = 1;
static const rocshmem_team_t ROCSHMEM_TEAM_SHARED = 1;
static const rocshmem_ctx_t ROCSHMEM_CTX_INVALID = 0;
static const rocshmem_ctx_t ROCSHMEM_CTX_DEFAULT = 1;
#define ROCSHMEMX_TEAM_OF(ctx) (ctx)
#endif

typedef struct {
    int num_contexts;
} rocshmem_team_config_t;

typedef struct rocshmem_init_attr_t {
    int32_t rank, nranks;
    rocshmem_uniqueid_t uid;
    void *mpi_comm; // The address of an MPI_Comm.
} rocshmem_init_attr_t;

ROCSHMEMX_END
