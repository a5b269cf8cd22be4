"""The C library, whose errors become exceptions."""

import contextlib
import ctypes
import operator
from collections.abc import Iterator
from ctypes import c_bool, c_char_p, c_int, c_long, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any, SupportsIndex

Address = SupportsIndex  # An integer, or a SymmetricBuffer.
PREFIX = Path(__file__).parent
WORLD, INVALID = 1, 0  # These follow common.h.


class RocshmemError(RuntimeError):
    """A call was wrong, the heap is exhausted, or the job cannot go on."""


class Collective(ctypes.Structure):
    _fields_ = (
        ("operation", c_int),
        ("type", c_int),
        ("root", c_int),
        ("team", c_uint64),
        ("dest", c_void_p),
        ("source", c_void_p),
        ("bytes", c_size_t),
    )


_CODES: dict[str, Any] = {
    "v": None,
    "?": c_bool,
    "i": c_int,
    "u": c_uint,
    "l": c_long,
    "w": c_uint64,  # Also addresses, sizes, teams and streams.
    "s": c_char_p,
    "*": c_void_p,
}
# The result, and then the parameters.
_SIGNATURES = {
    "hipGetDevice": "i*",
    "hipGetDeviceCount": "i*",
    "hipSetDevice": "ii",
    "hipDeviceSynchronize": "i",
    "hipGetErrorName": "si",
    "rocshmem_init": "v",
    "rocshmem_get_uniqueid": "i*",
    "rocshmem_init_attr": "ius",
    "rocshmem_hipmodule_init": "iww",
    "rocshmem_finalize": "v",
    "rocshmem_global_exit": "vi",
    "rocshmem_my_pe": "i",
    "rocshmem_n_pes": "i",
    "rocshmem_malloc": "ww",
    "rocshmem_calloc": "www",
    "rocshmem_align": "www",
    "rocshmem_free": "vw",
    "rocshmem_ptr": "wwi",
    "rocshmem_team_split_strided": "iwiii*l*",
    "rocshmem_team_destroy": "vw",
    "rocshmem_team_my_pe": "iw",
    "rocshmem_team_n_pes": "iw",
    "rocshmem_team_translate_pe": "iwiw",
    "rocshmem_fence": "v",
    "rocshmem_quiet": "v",
    "rocshmem_putmem_on_stream": "vwwwiw",
    "rocshmem_getmem_on_stream": "vwwwiw",
    "rocshmem_putmem_signal_on_stream": "vwwwwwiiw",
    "rocshmem_signal_wait_until_on_stream": "vwiww",
    "rocshmem_quiet_on_stream": "vw",
    "rocshmem_barrier_all_on_stream": "vw",
    "rocshmem_barrier_on_stream": "vww",
    "rocshmem_sync_all_on_stream": "vw",
    "rocshmem_team_sync_on_stream": "vww",
    "rocshmem_broadcastmem_on_stream": "vwwwwiw",
    "rocshmem_alltoallmem_on_stream": "vwwwww",
    "rocshmemx_set_errors_fatal": "v?",
    "rocshmemx_take_error": "s",
    "rocshmemx_synchronize": "v",
    "rocshmemx_allocation": "ww",
    "rocshmemx_abandon": "vww",
    "rocshmemx_decline": "vsw",
    "rocshmemx_started": "?",
    "rocshmemx_put": "vsiwwwwi",
    "rocshmemx_get": "vsiwwwwi",
    "rocshmemx_put_signal": "vsiwwwwwwii",
    "rocshmemx_atomic": "wswiwiwwi",
    "rocshmemx_poll": "?swwiiw",
    "rocshmemx_peek": "wswi",
    "rocshmemx_barrier": "vsiw",
    "rocshmemx_collective": "isi*",
}

_library = ctypes.CDLL(str(PREFIX / "lib" / "libwavejit_shmem.so.0"))
for _name, (_result, *_parameters) in ((name, list(codes)) for name, codes in _SIGNATURES.items()):
    getattr(_library, _name).restype = _CODES[_result]
    getattr(_library, _name).argtypes = [_CODES[code] for code in _parameters]
_library.rocshmemx_set_errors_fatal(False)


def fitted(name: str, code: str, argument: SupportsIndex) -> int:
    """ctypes would wrap an integer that is too large, and so make a wrong one right."""
    value = operator.index(argument)
    if _CODES[code](value).value != value:
        raise RocshmemError(f"{name}: {value} is out of range")
    return value


def call(function: str, *arguments: Any) -> Any:
    """The generic functions take the name of the call that they serve as their first argument."""
    name = arguments[0] if arguments and isinstance(arguments[0], str) else function
    values = [
        fitted(name, code, each) if code in "iulw" else each.encode() if each is name else each
        for code, each in zip(_SIGNATURES[function][1:], arguments, strict=True)
    ]
    result = getattr(_library, function)(*values)
    if error := _library.rocshmemx_take_error():
        raise RocshmemError(error.decode(errors="replace"))
    return result


def call_infallible(function: str, *arguments: int) -> Any:
    """A finalizer may run in the middle of `call`, and must not take the error that it awaits."""
    return getattr(_library, function)(*arguments)


@contextlib.contextmanager
def before_collective(name: str, team: int = WORLD) -> Iterator[None]:
    """If this PE raises here, the others raise too, and do not pair their call with its next."""
    try:
        yield
    except Exception:
        with contextlib.suppress(RocshmemError):
            call("rocshmemx_decline", name, team)
        raise


def call_on_heap(function: str, *arguments: SupportsIndex) -> Any:
    """For the collective functions that allocate and free."""
    with before_collective(function):
        words = [fitted(function, "w", each) for each in arguments]
    return call(function, *words)


def hip(function: str, *arguments: Any) -> None:
    if error := call(function, *arguments):
        raise RocshmemError(f"{function} failed: {call('hipGetErrorName', error).decode()}")


def hip_query(function: str) -> int:
    answer = c_int()
    hip(function, ctypes.byref(answer))
    return answer.value
