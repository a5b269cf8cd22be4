"""The symmetric heap. Allocating and freeing are collective: all PEs make the same calls."""

import operator
import sys
from typing import Any

from . import _startup
from ._library import (
    Address,
    RocshmemError,
    before_collective,
    call,
    call_infallible,
    call_on_heap,
    hip_query,
)
from ._transfers import rocshmem_getmem, rocshmem_putmem

__all__ = [
    "SymmetricBuffer",
    "rocshmem_align",
    "rocshmem_calloc",
    "rocshmem_create_buffer",
    "rocshmem_free",
    "rocshmem_get_heap_bases",
    "rocshmem_get_peer_buffer",
    "rocshmem_malloc",
    "rocshmem_ptr",
]


def rocshmem_malloc(size: int) -> int:
    """A size of 0 gives the address 0."""
    return int(call_on_heap("rocshmem_malloc", size))


def rocshmem_calloc(count: int, size: int) -> int:
    return int(call_on_heap("rocshmem_calloc", count, size))


def rocshmem_align(alignment: int, size: int) -> int:
    return int(call_on_heap("rocshmem_align", alignment, size))


def rocshmem_free(ptr: Address) -> None:
    if isinstance(ptr, SymmetricBuffer):
        ptr.free()
    else:
        call_on_heap("rocshmem_free", ptr)


def rocshmem_ptr(dest: Address, pe: int) -> int:
    """The address at which this PE's kernels and copies reach another PE's `dest`."""
    return int(call("rocshmem_ptr", dest, pe))


def rocshmem_get_heap_bases(ptr: Address) -> list[int]:
    """rocshmem_ptr for each PE."""
    return [rocshmem_ptr(ptr, pe) for pe in range(_startup.rocshmem_n_pes())]


class SymmetricBuffer:
    """Bytes of the symmetric heap, which array libraries can use without a copy.

    With no `ptr` it allocates them. With `own_data=False` it borrows, and never frees. An owner
    that is dropped without `free()` makes no collective call: its memory can be reused once
    every PE has dropped it.
    """

    def __init__(
        self, size: int, *, ptr: Address | None = None, dtype: Any = None, own_data: bool = True
    ) -> None:
        self._freed = True  # Until there is something to free.
        if ptr is not None and operator.index(size) < 0:
            raise RocshmemError(f"SymmetricBuffer: a size cannot be {size}")
        self._ptr = rocshmem_malloc(size) if ptr is None else operator.index(ptr)
        self._lender = ptr if isinstance(ptr, SymmetricBuffer) else None
        # It is 0 for no bytes, and for another PE's.
        self._allocation = 0 if self._lender else call("rocshmemx_allocation", self._ptr)
        self._finalizations = _startup.finalizations
        self._device = hip_query("hipGetDevice")
        self.size = self.nbytes = size
        self.dtype = dtype
        self.own_data = own_data and self._lender is None
        self._freed = False

    def _is_gone(self) -> bool:
        if self._freed or self._was_finalized():
            return True
        if self._lender is not None:
            return self._lender._is_gone()
        return self._allocation not in (0, call_infallible("rocshmemx_allocation", self._ptr))

    def _was_finalized(self) -> bool:
        return self._finalizations != _startup.finalizations

    @property
    def ptr(self) -> int:
        if self._is_gone():
            raise RocshmemError(f"use after free: {self!r}")
        return self._ptr

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "data": (self.ptr, False),
            "shape": (self.nbytes,),
            "typestr": "<i1",
            "strides": None,
            "version": 3,
        }

    def free(self) -> None:
        """Collective for an owner, which first waits for the GPU. A borrower only lets go."""
        owns = self.own_data and not self._was_finalized()
        if self._freed or (owns and self._is_gone()):
            raise RocshmemError(f"double free: {self!r}")
        if owns:
            with before_collective("rocshmem_free"):
                _startup.hip_device_synchronize()
            rocshmem_free(self._ptr)
        self._freed = True

    def get_remote_ptr(self, pe: int) -> int:
        return rocshmem_ptr(self.ptr, pe)

    def put(self, source_ptr: Address, nelems: int, pe: int) -> None:
        """Copies local bytes to the start of the PE's copy of this buffer."""
        rocshmem_putmem(self._start(nelems), source_ptr, nelems, pe)

    def get(self, source_ptr: Address, nelems: int, pe: int) -> None:
        """Copies bytes from the PE's `source_ptr` to the start of this buffer."""
        rocshmem_getmem(self._start(nelems), source_ptr, nelems, pe)

    def _start(self, size: int) -> int:
        if size > self.nbytes:
            raise RocshmemError(f"{size} bytes would overrun {self!r}")
        return self.ptr

    def __index__(self) -> int:
        return self.ptr

    def __enter__(self) -> "SymmetricBuffer":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        # The other PEs may not have raised, and then would not come to a collective call.
        if error_type is None and not self._is_gone():
            self.free()

    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        if not (is_finalizing() or self._freed) and self.own_data:
            call_infallible("rocshmemx_abandon", self._ptr, self._allocation)

    def __repr__(self) -> str:
        state = "freed" if self._is_gone() else f"size={self.size}"
        return f"SymmetricBuffer(ptr={self._ptr:#x}, {state})"


def rocshmem_create_buffer(nbytes: int) -> SymmetricBuffer:
    return SymmetricBuffer(nbytes)


def rocshmem_get_peer_buffer(buf: SymmetricBuffer, peer: int) -> SymmetricBuffer:
    """Borrows another PE's copy of `buf`, which it keeps alive. For this PE, that is `buf`."""
    if peer == _startup.rocshmem_my_pe() and buf.ptr:
        return buf
    view = SymmetricBuffer(buf.nbytes, ptr=buf, dtype=buf.dtype, own_data=False)
    view._ptr = buf.get_remote_ptr(peer)
    return view
