// Transfers and collectives on a box within a strided tensor. Include it through rocshmem.h.
//
// A tensor has `element_type`, `ndim`, `data_handle()` and `stride(i)`, in elements. A tuple has
// `get(i)`. The box from `start` up to `boundary` is at the same coordinates in both tensors.
#pragma once
#include "families.h"

#include <type_traits>

namespace rocshmem {
namespace detail {

template <class Element, int dimensions> struct Tile {
    Element *first;
    size_t extents[dimensions], strides[dimensions], count = 1;
    size_t bytes = sizeof(Element); // From the first element to the end of the last.

    template <class Tensor, class Tuple>
    __device__ Tile(Tensor tensor, Tuple start, Tuple boundary)
        : first((Element *)tensor.data_handle()) {
        for (int i = 0; i < dimensions; i++) {
            extents[i] = boundary.get(i) > start.get(i) ? boundary.get(i) - start.get(i) : 0;
            strides[i] = tensor.stride(i);
            first += start.get(i) * strides[i];
            count *= extents[i];
            bytes += (extents[i] - 1) * strides[i] * sizeof(Element);
        }
        bytes = count ? bytes : 0;
    }

    __device__ Element *at(size_t index) const {
        Element *element = first;
        for (int i = dimensions; i-- > 0; index /= extents[i])
            element += index % extents[i] * strides[i];
        return element;
    }

    __device__ Tile on(rocshmemx_team_t team, int pe) const {
        Tile theirs = *this;
        theirs.first = on_pe(first, rocshmemx_world_pe(team, pe));
        return theirs;
    }

    __device__ void take(int mode, const Tile &from) const {
        Crew crew = crew_of(mode);
        for (size_t i = crew.rank; i < count; i += crew.size)
            __builtin_memcpy((void *)at(i), from.at(i), sizeof(Element));
    }
};

template <class Tensor>
using TileOf = Tile<typename std::remove_cv<typename Tensor::element_type>::type, Tensor::ndim>;

template <class T>
__device__ static int move_tile(const char *call, int mode, rocshmem_ctx_t ctx, bool puts, T to,
                                T from, int pe) {
    rocshmemx_team_t team = team_of(call, ROCSHMEMX_TEAM_OF(ctx));
    const T &remote = puts ? to : from, &local = puts ? from : to;
    bool valid = check_pe(call, team, pe) && check_range(call, remote.first, remote.bytes) &&
                 check_local(call, local.first, local.bytes);
    gather(mode);
    if (valid)
        (puts ? to.on(team, pe) : to).take(mode, puts ? from : from.on(team, pe));
    gather(mode);
    return valid ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR;
}

// Runs `work` between two barriers. It reads the peers' `from`, and writes only this PE's `to`.
template <class T, class Work>
__device__ static int with_tiles(const char *call, int mode, rocshmem_team_t handle, T to, T from,
                                 int root, Work work) {
    rocshmemx_team_t team = team_of(call, handle);
    bool valid = check_pe(call, team, root) && check_range(call, from.first, from.bytes) &&
                 check_local(call, to.first, to.bytes);
    rocshmemx_barrier(call, mode, handle);
    if (valid)
        work(team, rocshmemx_team_pe(team, rocshmemx_state.my_pe));
    rocshmemx_barrier(call, mode, handle);
    return valid ? ROCSHMEM_SUCCESS : ROCSHMEM_ERROR;
}

// The PEs' tiles follow each other along the first dimension.
template <class T>
__device__ static int gather_tiles(const char *call, int mode, rocshmem_team_t handle, T to,
                                   T from) {
    size_t step = to.extents[0] * to.strides[0];
    T whole = to;
    whole.bytes += to.count ? (team_of(call, handle).size - 1) * step * sizeof *to.first : 0;
    return with_tiles(call, mode, handle, whole, from, 0, [&](rocshmemx_team_t team, int) {
        for (int pe = 0; pe < team.size; pe++, to.first += step)
            to.take(mode, from.on(team, pe));
    });
}

// As in AMD's library, the root's `to` is left alone.
template <class T>
__device__ static int broadcast_tile(const char *call, int mode, rocshmem_team_t handle, T to,
                                     T from, int root) {
    return with_tiles(call, mode, handle, to, from, root, [&](rocshmemx_team_t team, int me) {
        if (me != root)
            to.take(mode, from.on(team, root));
    });
}

// Only the root gets the result.
template <class T>
__device__ static int reduce_tiles(const char *call, int mode, rocshmem_team_t handle, T to, T from,
                                   int root, int operation) {
    return with_tiles(call, mode, handle, to, from, root, [&](rocshmemx_team_t team, int me) {
        Crew crew = crew_of(mode);
        for (size_t i = crew.rank; me == root && i < to.count; i += crew.size)
            store(to.at(i), sizeof *to.first,
                  reduced(operation, rocshmemx_type_of(to.first), team, from.at(i)));
    });
}

} // namespace detail

#define ROCSHMEMX_TILE_TEMPLATE                                                                    \
    template <class Dest, class Source, class Tuple> __device__ static inline
#define ROCSHMEMX_TILE_PARAMETERS Dest dst, Source src, Tuple start, Tuple boundary
#define ROCSHMEMX_TILES                                                                            \
    detail::TileOf<Source>(dst, start, boundary), detail::TileOf<Source>(src, start, boundary)
#define ROCSHMEMX_TILE_MOVE(name, mode, puts)                                                      \
    ROCSHMEMX_PAIR(ROCSHMEMX_TILE_TEMPLATE, int, name,                                             \
                   (ROCSHMEMX_TILE_PARAMETERS, int pe, uint64_t),                                  \
                   return detail::move_tile(__func__, mode, ctx, puts, ROCSHMEMX_TILES, pe))
#define ROCSHMEMX_ROOTED_TILE_CALL(name, function, mode, ...)                                      \
    ROCSHMEMX_PAIR(ROCSHMEMX_TILE_TEMPLATE, int, name,                                             \
                   (rocshmem_team_t team, ROCSHMEMX_TILE_PARAMETERS, int root, uint64_t),          \
                   return detail::function(__func__, mode, team, ROCSHMEMX_TILES, __VA_ARGS__))
#define ROCSHMEMX_TILE_CALLS(where, suffix, mode, tile)                                            \
    ROCSHMEMX_TILE_MOVE(tile##put##suffix, mode, true)                                             \
    ROCSHMEMX_TILE_MOVE(tile##get##suffix, mode, false)                                            \
    ROCSHMEMX_PAIR(ROCSHMEMX_TILE_TEMPLATE, int, tile##allgather##suffix,                          \
                   (rocshmem_team_t team, ROCSHMEMX_TILE_PARAMETERS, uint64_t),                    \
                   return detail::gather_tiles(__func__, mode, team, ROCSHMEMX_TILES))             \
    ROCSHMEMX_ROOTED_TILE_CALL(tile##broadcast##suffix, broadcast_tile, mode, root)                \
    ROCSHMEMX_ROOTED_TILE_CALL(tile##sum_reduce##suffix, reduce_tiles, mode, root, ROCSHMEMX_SUM)  \
    ROCSHMEMX_ROOTED_TILE_CALL(tile##min_reduce##suffix, reduce_tiles, mode, root, ROCSHMEMX_MIN)  \
    ROCSHMEMX_ROOTED_TILE_CALL(tile##max_reduce##suffix, reduce_tiles, mode, root, ROCSHMEMX_MAX)

ROCSHMEMX_CALLERS(ROCSHMEMX_TILE_CALLS, tile_)

// Each collective above is complete when it returns.
ROCSHMEMX_PAIR(__device__ static inline, int, tile_collective_wait,
               (rocshmem_team_t team, uint64_t),
               return team == ROCSHMEM_TEAM_INVALID ? ROCSHMEM_ERROR : ROCSHMEM_SUCCESS)

} // namespace rocshmem
