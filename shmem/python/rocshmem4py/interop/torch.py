"""Symmetric memory as PyTorch tensors. A stream is torch's current one unless it is given."""

from collections.abc import Sequence
from typing import TypeAlias

from .. import _memory, _teams, _transfers
from .._library import RocshmemError, before_collective
from .._memory import SymmetricBuffer

try:
    import torch
except ImportError as error:
    raise ImportError("rocshmem4py.interop.torch needs PyTorch, which is not installed") from error

Stream: TypeAlias = torch.cuda.Stream | None


def _root(tensor: torch.Tensor) -> torch.Tensor:
    return tensor if tensor._base is None else tensor._base


def _as_tensor(buffer: SymmetricBuffer, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    # With no device named, a peer's memory stays where it is, and is not copied to this GPU.
    data = torch.as_tensor(buffer)
    if data.data_ptr() != buffer.ptr:
        raise RocshmemError(f"torch copied {buffer!r} to {data.device}: unset its default device")
    tensor = data.view(dtype)[: torch.Size(shape).numel()].view(tuple(shape))
    # A view of the tensor knows only the root.
    for each in tensor, _root(tensor):
        vars(each)["_symm_buf"] = buffer
    return tensor


def _buffer_of(tensor: torch.Tensor) -> SymmetricBuffer:
    if not getattr(tensor, "__symm_tensor__", False):
        raise ValueError("the tensor is not symmetric: it must come from create_tensor")
    buffer: SymmetricBuffer = vars(tensor)["_symm_buf"]
    return buffer


def _address(tensor: torch.Tensor) -> int:
    if not tensor.is_contiguous():
        raise ValueError("the tensor is not contiguous")
    if "_symm_buf" in vars(root := _root(tensor)):
        int(vars(root)["_symm_buf"])  # It raises after a free.
    return int(tensor.data_ptr())


def _pair(dst: torch.Tensor, src: torch.Tensor) -> tuple[int, int, int]:
    if dst.nbytes != src.nbytes:
        raise ValueError(f"dst has {dst.nbytes} bytes, and src has {src.nbytes}")
    return _address(dst), _address(src), src.nbytes


def _handle(stream: Stream) -> int:
    return int((torch.cuda.current_stream() if stream is None else stream).cuda_stream)


def create_tensor(shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    """Collective. The memory lasts until free_tensor, or until every PE has dropped the tensor."""
    with before_collective("rocshmem_malloc"):
        if any(length < 0 for length in shape):
            raise ValueError(f"a shape cannot be {tuple(shape)}")
    # Even an empty tensor gets an address, by which its peers' are found.
    buffer = SymmetricBuffer(max(torch.Size(shape).numel(), 1) * dtype.itemsize, dtype=dtype)
    tensor = _as_tensor(buffer, shape, dtype)
    vars(tensor)["__symm_tensor__"] = True
    return tensor


def free_tensor(tensor: torch.Tensor) -> None:
    """Collective. The tensor and its views must not be used again."""
    _buffer_of(tensor).free()


def get_peer_tensor(tensor: torch.Tensor, peer: int) -> torch.Tensor:
    """A view of another PE's copy of a tensor from create_tensor."""
    buffer = _buffer_of(tensor)
    theirs = _memory.rocshmem_get_peer_buffer(buffer, peer)
    return tensor if theirs is buffer else _as_tensor(theirs, tensor.shape, tensor.dtype)


def get_heap_bases(tensor: torch.Tensor) -> torch.Tensor:
    """The address of each PE's copy, for kernels."""
    bases = _memory.rocshmem_get_heap_bases(_buffer_of(tensor))
    return torch.tensor(bases, dtype=torch.int64, device=tensor.device)


def put(dst: torch.Tensor, src: torch.Tensor, peer: int, stream: Stream = None) -> None:
    _transfers.rocshmem_putmem_on_stream(*_pair(dst, src), peer, _handle(stream))


def get(dst: torch.Tensor, src: torch.Tensor, peer: int, stream: Stream = None) -> None:
    _transfers.rocshmem_getmem_on_stream(*_pair(dst, src), peer, _handle(stream))


def barrier_all(stream: Stream = None) -> None:
    _teams.rocshmem_barrier_all_on_stream(_handle(stream))


def broadcast(
    team: int, dst: torch.Tensor, src: torch.Tensor, pe_root: int, stream: Stream = None
) -> None:
    _teams.rocshmem_broadcastmem_on_stream(team, *_pair(dst, src), pe_root, _handle(stream))


def alltoall(team: int, dst: torch.Tensor, src: torch.Tensor, stream: Stream = None) -> None:
    """Each PE of the team gets an equal part of `src`."""
    dest, source, size = _pair(dst, src)
    members = _teams.rocshmem_team_n_pes(team)
    if members < 1 or size % members:
        raise ValueError(f"{size} bytes cannot be shared equally by a team of {max(members, 0)}")
    _teams.rocshmem_alltoallmem_on_stream(team, dest, source, size // members, _handle(stream))
