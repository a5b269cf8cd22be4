// The calls that come in many versions: for each type, with and without a context, and by a
// thread, a wave or a workgroup. Each is one line over a function that both host.h and device.hpp
// have, so the host and kernels get the same calls. Include it through rocshmem.h.
#pragma once
#include "waits.h"

#define ROCSHMEMX_SHORT_INTEGERS(X)                                                                \
    X(char_, char)                                                                                 \
    X(schar_, signed char)                                                                         \
    X(uchar_, unsigned char)                                                                       \
    X(short_, short)                                                                               \
    X(ushort_, unsigned short)                                                                     \
    X(int8_, int8_t) X(uint8_, uint8_t) X(int16_, int16_t) X(uint16_, uint16_t)
#define ROCSHMEMX_WORD_INTEGERS(X)                                                                 \
    X(int_, int)                                                                                   \
    X(uint_, unsigned)                                                                             \
    X(long_, long)                                                                                 \
    X(ulong_, unsigned long)                                                                       \
    X(longlong_, long long)                                                                        \
    X(ulonglong_, unsigned long long)                                                              \
    X(int32_, int32_t)                                                                             \
    X(uint32_, uint32_t)                                                                           \
    X(int64_, int64_t) X(uint64_, uint64_t) X(size_, size_t) X(ptrdiff_, ptrdiff_t)
#define ROCSHMEMX_REALS(X) X(float_, float) X(double_, double)

#define ROCSHMEMX_TYPE(T)                                                                          \
    (int)(sizeof(T) | ((T)0.5 > 0 ? ROCSHMEMX_FLOAT : (T) - 1 < (T)1 ? ROCSHMEMX_SIGNED : 0))
#define ROCSHMEMX_LIST(...) __VA_ARGS__

// Defines rocshmem_NAME and rocshmem_ctx_NAME. The body has `ctx` in both.
#define ROCSHMEMX_PAIR(where, result, name, parameters, ...)                                       \
    where result rocshmem_ctx_##name(rocshmem_ctx_t ctx, ROCSHMEMX_LIST parameters) {              \
        (void)ctx;                                                                                 \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    where result rocshmem_##name parameters {                                                      \
        const rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT;                                           \
        (void)ctx;                                                                                 \
        __VA_ARGS__;                                                                               \
    }

// X(where, suffix, mode, ...) for each of the callers.
#ifdef __HIP__
#define ROCSHMEMX_CALLERS(X, ...)                                                                  \
    X(ROCSHMEMX_ANYWHERE, , ROCSHMEMX_THREAD, __VA_ARGS__)                                         \
    X(__device__ static inline, _wave, ROCSHMEMX_WAVE, __VA_ARGS__)                                \
    X(__device__ static inline, _wg, ROCSHMEMX_WG, __VA_ARGS__)
#else
#define ROCSHMEMX_CALLERS(X, ...) X(ROCSHMEMX_ANYWHERE, , ROCSHMEMX_THREAD, __VA_ARGS__)
#endif

#define ROCSHMEMX_TRANSFERS(where, suffix, mode, put, get, T, size)                                \
    ROCSHMEMX_PAIR(where, void, put##suffix, (T * dest, const T *source, size_t nelems, int pe),   \
                   rocshmemx_put(__func__, mode, ROCSHMEMX_TEAM_OF(ctx), dest, source,             \
                                 rocshmemx_bytes(nelems, size), pe))                               \
    ROCSHMEMX_PAIR(where, void, get##suffix, (T * dest, const T *source, size_t nelems, int pe),   \
                   rocshmemx_get(__func__, mode, ROCSHMEMX_TEAM_OF(ctx), dest, source,             \
                                 rocshmemx_bytes(nelems, size), pe))                               \
    ROCSHMEMX_PAIR(where, void, put##_signal##suffix,                                              \
                   (T * dest, const T *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, \
                    int sig_op, int pe),                                                           \
                   rocshmemx_put_signal(__func__, mode, ROCSHMEMX_TEAM_OF(ctx), dest, source,      \
                                        rocshmemx_bytes(nelems, size), sig_addr, signal, sig_op,   \
                                        pe))
#define ROCSHMEMX_BOTH_TRANSFERS(where, suffix, mode, ...)                                         \
    ROCSHMEMX_TRANSFERS(where, suffix, mode, __VA_ARGS__)                                          \
    ROCSHMEMX_TRANSFERS(where, _nbi##suffix, mode | ROCSHMEMX_NBI, __VA_ARGS__)

#define ROCSHMEMX_DESCRIBE_WORK(operation, type, root)                                             \
    rocshmemx_collective_t work = {operation,                                                      \
                                   type,                                                           \
                                   root,                                                           \
                                   team,                                                           \
                                   dest,                                                           \
                                   source,                                                         \
                                   rocshmemx_bytes(nelems, (type) & ROCSHMEMX_SIZE)}
#define ROCSHMEMX_RUN(mode, operation, type, root)                                                 \
    ROCSHMEMX_DESCRIBE_WORK(operation, type, root);                                                \
    return rocshmemx_collective(__func__, mode, &work)
#define ROCSHMEMX_COLLECTIVE(where, mode, name, operation, T, type)                                \
    ROCSHMEMX_PAIR(where, int, name,                                                               \
                   (rocshmem_team_t team, T * dest, const T *source, size_t nelems),               \
                   ROCSHMEMX_RUN(mode, operation, type, 0))
#define ROCSHMEMX_EXCHANGES(where, suffix, mode, N, mem, T, type)                                  \
    ROCSHMEMX_PAIR(where, int, N##broadcast##mem##suffix,                                          \
                   (rocshmem_team_t team, T * dest, const T *source, size_t nelems, int pe_root),  \
                   ROCSHMEMX_RUN(mode, ROCSHMEMX_BROADCAST, type, pe_root))                        \
    ROCSHMEMX_COLLECTIVE(where, mode, N##alltoall##mem##suffix, ROCSHMEMX_ALLTOALL, T, type)       \
    ROCSHMEMX_COLLECTIVE(where, mode, N##fcollect##mem##suffix, ROCSHMEMX_FCOLLECT, T, type)
#define ROCSHMEMX_REDUCTION(where, suffix, mode, name, operation, T, type)                         \
    ROCSHMEMX_COLLECTIVE(where, mode, name##_reduce##suffix, operation, T, type)                   \
    ROCSHMEMX_COLLECTIVE(where, mode, name##_reduce_scatter##suffix, operation, T,                 \
                         (int)(type) | ROCSHMEMX_SCATTER)
#define ROCSHMEMX_REDUCTIONS(name, operation, T, type)                                             \
    ROCSHMEMX_CALLERS(ROCSHMEMX_REDUCTION, name, operation, T, type)                               \
    ROCSHMEMX_PAIR(                                                                                \
        static inline, int, name##_reduce_on_stream,                                               \
        (rocshmem_team_t team, T * dest, const T *source, size_t nelems, hipStream_t stream),      \
        ROCSHMEMX_DESCRIBE_WORK(operation, type, 0);                                               \
        return rocshmemx_collective_on_stream(__func__, &work, stream))

#ifdef __cplusplus
#define ROCSHMEMX_OVERLOADS(N, T)                                                                  \
    static inline void rocshmem_ctx_##N##broadcast(rocshmem_ctx_t, T *dest, const T *source,       \
                                                   int nelems, int pe_root, int pe_start,          \
                                                   int log_pe_stride, int pe_size, long *) {       \
        rocshmemx_broadcast_in_set(__func__, dest, source, rocshmemx_bytes(nelems, sizeof(T)),     \
                                   pe_root, pe_start, log_pe_stride, pe_size);                     \
    }
#else
#define ROCSHMEMX_OVERLOADS(N, T)
#endif

#ifdef __HIP__
#define ROCSHMEMX_UNEVEN_EXCHANGE(N, T)                                                            \
    __device__ static inline void rocshmem_##N##alltoallv_wg(                                      \
        rocshmem_team_t team, T *dest, const size_t *dest_nelems, const size_t *dest_displs,       \
        const T *source, const size_t *source_nelems, const size_t *source_displs) {               \
        rocshmemx_alltoallv(__func__, team, sizeof(T), (char *)dest, dest_nelems, dest_displs,     \
                            (const char *)source, source_nelems, source_displs);                   \
    }
#else
#define ROCSHMEMX_UNEVEN_EXCHANGE(N, T)
#endif

#define ROCSHMEMX_APPLY(N, T, operation, dest, value, expected)                                    \
    rocshmemx_##N##of(rocshmemx_atomic(__func__, ROCSHMEMX_TEAM_OF(ctx), operation, dest,          \
                                       sizeof(T), rocshmemx_##N##bits(value),                      \
                                       rocshmemx_##N##bits(expected), pe))
#define ROCSHMEMX_NONE(N) rocshmemx_##N##of(0)
#define ROCSHMEMX_ACCESSES(N, T, load, store)                                                      \
    ROCSHMEMX_PAIR(ROCSHMEMX_ANYWHERE, T, N##load, (const T *source, int pe),                      \
                   return ROCSHMEMX_APPLY(N, T, ROCSHMEMX_LOAD, source, ROCSHMEMX_NONE(N),         \
                                          ROCSHMEMX_NONE(N)))                                      \
    ROCSHMEMX_PAIR(ROCSHMEMX_ANYWHERE, void, N##store, (T * dest, T value, int pe),                \
                   ROCSHMEMX_APPLY(N, T, ROCSHMEMX_STORE, dest, value, value))
#define ROCSHMEMX_UPDATES(N, T, name, operation, value, parameters)                                \
    ROCSHMEMX_PAIR(ROCSHMEMX_ANYWHERE, T, N##atomic_fetch##name, parameters,                       \
                   return ROCSHMEMX_APPLY(N, T, operation, dest, value, 0))                        \
    ROCSHMEMX_PAIR(ROCSHMEMX_ANYWHERE, void, N##atomic##name, parameters,                          \
                   ROCSHMEMX_APPLY(N, T, operation, dest, value, 0))

#define ROCSHMEMX_DESCRIBE_WAIT(N, values, step)                                                   \
    rocshmemx_wait_t wait = {__func__, rocshmemx_##N##type, cmp, ivars, nelems, status, values,    \
                             step}
#define ROCSHMEMX_SET_WAITS(N, T, suffix, parameter, values, step)                                 \
    ROCSHMEMX_ANYWHERE void rocshmem_##N##wait_until_all##suffix(                                  \
        T *ivars, size_t nelems, const int *status, int cmp, parameter) {                          \
        ROCSHMEMX_DESCRIBE_WAIT(N, values, step);                                                  \
        rocshmemx_wait_all(&wait);                                                                 \
    }                                                                                              \
    ROCSHMEMX_ANYWHERE size_t rocshmem_##N##wait_until_any##suffix(                                \
        T *ivars, size_t nelems, const int *status, int cmp, parameter) {                          \
        ROCSHMEMX_DESCRIBE_WAIT(N, values, step);                                                  \
        size_t index = SIZE_MAX;                                                                   \
        rocshmemx_wait_some(&wait, &index, 1);                                                     \
        return index;                                                                              \
    }                                                                                              \
    ROCSHMEMX_ANYWHERE size_t rocshmem_##N##wait_until_some##suffix(                               \
        T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, parameter) {         \
        ROCSHMEMX_DESCRIBE_WAIT(N, values, step);                                                  \
        return rocshmemx_wait_some(&wait, indices, nelems);                                        \
    }

#define ROCSHMEMX_FOR_ANY_TYPE(N, T) ROCSHMEMX_FOR_TYPE(N, T, ROCSHMEMX_TYPE(T))
#define ROCSHMEMX_FOR_TYPE(N, T, description)                                                      \
    static const int rocshmemx_##N##type = description;                                            \
    ROCSHMEMX_OVERLOADS(N, T)                                                                      \
    ROCSHMEMX_UNEVEN_EXCHANGE(N, T)                                                                \
    ROCSHMEMX_ANYWHERE uint64_t rocshmemx_##N##bits(T value) {                                     \
        return rocshmemx_bits(&value, sizeof value);                                               \
    }                                                                                              \
    ROCSHMEMX_ANYWHERE T rocshmemx_##N##of(uint64_t bits) {                                        \
        T value;                                                                                   \
        __builtin_memcpy((void *)&value, &bits, sizeof value);                                     \
        return value;                                                                              \
    }                                                                                              \
    ROCSHMEMX_ANYWHERE void rocshmem_##N##wait_until(T *ivar, int cmp, T value) {                  \
        rocshmemx_wait_one(__func__, rocshmemx_##N##type, ivar, cmp, rocshmemx_##N##bits(value));  \
    }                                                                                              \
    ROCSHMEMX_ANYWHERE int rocshmem_##N##test(T *ivar, int cmp, T value) {                         \
        return rocshmemx_test_one(__func__, rocshmemx_##N##type, ivar, cmp,                        \
                                  rocshmemx_##N##bits(value));                                     \
    }                                                                                              \
    ROCSHMEMX_SET_WAITS(N, T, , T value, &value, 0)                                                \
    ROCSHMEMX_SET_WAITS(N, T, _vector, const T *values, values, sizeof(T))                         \
    ROCSHMEMX_ACCESSES(N, T, g, p)                                                                 \
    ROCSHMEMX_CALLERS(ROCSHMEMX_BOTH_TRANSFERS, N##put, N##get, T, sizeof(T))                      \
    ROCSHMEMX_CALLERS(ROCSHMEMX_EXCHANGES, N, , T, rocshmemx_##N##type)                            \
    ROCSHMEMX_REDUCTIONS(N##sum, ROCSHMEMX_SUM, T, rocshmemx_##N##type)                            \
    ROCSHMEMX_REDUCTIONS(N##prod, ROCSHMEMX_PROD, T, rocshmemx_##N##type)                          \
    ROCSHMEMX_REDUCTIONS(N##min, ROCSHMEMX_MIN, T, rocshmemx_##N##type)                            \
    ROCSHMEMX_REDUCTIONS(N##max, ROCSHMEMX_MAX, T, rocshmemx_##N##type)

#define ROCSHMEMX_FOR_INTEGER(N, T)                                                                \
    ROCSHMEMX_REDUCTIONS(N##and, ROCSHMEMX_AND, T, rocshmemx_##N##type)                            \
    ROCSHMEMX_REDUCTIONS(N## or, ROCSHMEMX_OR, T, rocshmemx_##N##type)                             \
    ROCSHMEMX_REDUCTIONS(N## xor, ROCSHMEMX_XOR, T, rocshmemx_##N##type)

#define ROCSHMEMX_FOR_WORD(N, T)                                                                   \
    ROCSHMEMX_ACCESSES(N, T, atomic_fetch, atomic_set)                                             \
    ROCSHMEMX_PAIR(ROCSHMEMX_ANYWHERE, T, N##atomic_swap, (T * dest, T value, int pe),             \
                   return ROCSHMEMX_APPLY(N, T, ROCSHMEMX_SWAP, dest, value, 0))

#define ROCSHMEMX_FOR_WORD_INTEGER(N, T)                                                           \
    ROCSHMEMX_PAIR(ROCSHMEMX_ANYWHERE, T, N##atomic_compare_swap,                                  \
                   (T * dest, T cond, T value, int pe),                                            \
                   return ROCSHMEMX_APPLY(N, T, ROCSHMEMX_COMPARE_SWAP, dest, value, cond))        \
    ROCSHMEMX_UPDATES(N, T, _inc, ROCSHMEMX_ADD, 1, (T * dest, int pe))                            \
    ROCSHMEMX_UPDATES(N, T, _add, ROCSHMEMX_ADD, value, (T * dest, T value, int pe))               \
    ROCSHMEMX_UPDATES(N, T, _and, ROCSHMEMX_AND, value, (T * dest, T value, int pe))               \
    ROCSHMEMX_UPDATES(N, T, _or, ROCSHMEMX_OR, value, (T * dest, T value, int pe))                 \
    ROCSHMEMX_UPDATES(N, T, _xor, ROCSHMEMX_XOR, value, (T * dest, T value, int pe))

// A sync is a barrier too: on one node, leaving out the completion of puts would save nothing.
#define ROCSHMEMX_BARRIERS(where, suffix, mode, name)                                              \
    where void rocshmem_##name##_all##suffix(void) {                                               \
        rocshmemx_barrier(__func__, mode, ROCSHMEM_TEAM_WORLD);                                    \
    }                                                                                              \
    where void rocshmem_ctx_##name##_all##suffix(rocshmem_ctx_t ctx) {                             \
        (void)ctx;                                                                                 \
        rocshmemx_barrier(__func__, mode, ROCSHMEM_TEAM_WORLD);                                    \
    }                                                                                              \
    ROCSHMEMX_TEAM_BARRIER(where, suffix, mode, name)
#define ROCSHMEMX_TEAM_BARRIER(where, suffix, mode, name)                                          \
    ROCSHMEMX_PAIR(where, void, name##suffix, (rocshmem_team_t team),                              \
                   rocshmemx_barrier(__func__, mode, team))

#define ROCSHMEMX_SIGNAL_FETCH(where, suffix, mode, name)                                          \
    where uint64_t name##suffix(const uint64_t *sig_addr) {                                        \
        bool valid = rocshmemx_poll(__func__, sig_addr, 1, 8, ROCSHMEM_CMP_EQ, 0);                 \
        return valid ? rocshmemx_peek(__func__, sig_addr, 8) : 0;                                  \
    }

ROCSHMEMX_BEGIN

ROCSHMEMX_SHORT_INTEGERS(ROCSHMEMX_FOR_ANY_TYPE)
ROCSHMEMX_SHORT_INTEGERS(ROCSHMEMX_FOR_INTEGER)
ROCSHMEMX_WORD_INTEGERS(ROCSHMEMX_FOR_ANY_TYPE)
ROCSHMEMX_WORD_INTEGERS(ROCSHMEMX_FOR_INTEGER)
ROCSHMEMX_WORD_INTEGERS(ROCSHMEMX_FOR_WORD)
ROCSHMEMX_WORD_INTEGERS(ROCSHMEMX_FOR_WORD_INTEGER)
ROCSHMEMX_REALS(ROCSHMEMX_FOR_ANY_TYPE)
ROCSHMEMX_REALS(ROCSHMEMX_FOR_WORD)

#ifdef __HIP__
template <class T> __device__ static inline int rocshmemx_type_of(const T *) {
    return ROCSHMEMX_TYPE(T);
}
#define ROCSHMEMX_FOR_SHORT_REAL(N, T, description)                                                \
    ROCSHMEMX_FOR_TYPE(N, T, description)                                                          \
    __device__ static inline int rocshmemx_type_of(const T *) {                                    \
        return rocshmemx_##N##type;                                                                \
    }
ROCSHMEMX_FOR_SHORT_REAL(half_, __half, 2 | ROCSHMEMX_FLOAT)
#if HIP_VERSION_MAJOR >= 6
ROCSHMEMX_FOR_SHORT_REAL(bfloat16_, __hip_bfloat16, 2 | ROCSHMEMX_FLOAT | ROCSHMEMX_BF16)
#endif

#define ROCSHMEMX_WORLD_BARRIER(where, suffix, mode, name)                                         \
    where void name##suffix() {                                                                    \
        rocshmemx_barrier(__func__, mode, ROCSHMEM_TEAM_WORLD);                                    \
    }
ROCSHMEMX_CALLERS(ROCSHMEMX_WORLD_BARRIER, rocshmem_barrier)
#endif

ROCSHMEMX_CALLERS(ROCSHMEMX_BOTH_TRANSFERS, putmem, getmem, void, 1)
ROCSHMEMX_CALLERS(ROCSHMEMX_EXCHANGES, , mem, void, 1)
ROCSHMEMX_CALLERS(ROCSHMEMX_BARRIERS, barrier)
ROCSHMEMX_CALLERS(ROCSHMEMX_BARRIERS, sync)
ROCSHMEMX_CALLERS(ROCSHMEMX_TEAM_BARRIER, team_sync)
ROCSHMEMX_CALLERS(ROCSHMEMX_SIGNAL_FETCH, rocshmem_signal_fetch)

ROCSHMEMX_ANYWHERE uint64_t rocshmem_signal_wait_until(uint64_t *sig_addr, int cmp,
                                                       uint64_t cmp_value) {
    return rocshmemx_wait_one(__func__, 8, sig_addr, cmp, cmp_value);
}

ROCSHMEMX_ANYWHERE void rocshmem_query_thread(int *provided) {
    *provided = ROCSHMEM_THREAD_MULTIPLE;
}

ROCSHMEMX_ANYWHERE int rocshmem_ctx_my_pe(rocshmem_ctx_t ctx) {
    return rocshmem_team_my_pe(ROCSHMEMX_TEAM_OF(ctx));
}

ROCSHMEMX_ANYWHERE int rocshmem_ctx_n_pes(rocshmem_ctx_t ctx) {
    return rocshmem_team_n_pes(ROCSHMEMX_TEAM_OF(ctx));
}

ROCSHMEMX_ANYWHERE void rocshmem_ctx_fence(rocshmem_ctx_t ctx) {
    (void)ctx;
    rocshmem_fence();
}

ROCSHMEMX_ANYWHERE void rocshmem_ctx_quiet(rocshmem_ctx_t ctx) {
    (void)ctx;
    rocshmem_quiet();
}

static inline int rocshmem_ctx_create(int64_t options, rocshmem_ctx_t *ctx) {
    (void)options;
    rocshmemx_count_contexts(__func__, 1);
    *ctx = ROCSHMEM_CTX_DEFAULT;
    return ROCSHMEM_SUCCESS;
}

static inline void rocshmem_ctx_destroy(rocshmem_ctx_t ctx) {
    rocshmem_ctx_quiet(ctx);
    if (ROCSHMEMX_TEAM_OF(ctx) != ROCSHMEM_TEAM_INVALID)
        rocshmemx_count_contexts(__func__, -1);
}

#ifdef __cplusplus
static inline void *rocshmem_get_device_ctx() {
    return ROCSHMEM_CTX_DEFAULT.ctx_opaque;
}

enum class BackendType { GDA_BACKEND, RO_BACKEND, IPC_BACKEND };
static inline BackendType get_backend_type() {
    return BackendType::IPC_BACKEND;
}
#endif

ROCSHMEMX_END
