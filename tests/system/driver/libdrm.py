"""libdrm's calls on sync objects, for the scripts that the tests run under wavejit."""

import ctypes
import os
import time
from ctypes import byref, c_int, c_int64, c_uint32, c_uint64

ALL, FOR_SUBMIT, AVAILABLE = 1, 2, 4
library = ctypes.CDLL("libdrm.so.2", use_errno=True)
node = os.open("/dev/dri/renderD128", os.O_RDWR)


def drm(name, *arguments):
    if getattr(library, f"drm{name}")(node, *arguments):
        raise OSError(ctypes.get_errno(), name)


def answer(kind, name, *arguments):
    """For a call whose last argument is its result."""
    result = kind()
    drm(name, *arguments, byref(result))
    return result.value


def array(kind, values):
    return (kind * len(values))(*values)


def create(flags=0):
    return answer(c_uint32, "SyncobjCreate", flags)


def change(name, *handles):
    drm(f"Syncobj{name}", array(c_uint32, handles), len(handles))


def add_point(handle, point):
    drm("SyncobjTimelineSignal", array(c_uint32, [handle]), array(c_uint64, [point]), 1)


def query(*handles):
    points = array(c_uint64, [99] * len(handles))
    drm("SyncobjQuery", array(c_uint32, handles), points, len(handles))
    return list(points)


def wait(handles, points=None, flags=0, seconds=0):
    """Returns the index of the first that has signalled."""
    deadline = c_int64(time.monotonic_ns() + int(seconds * 1e9) if seconds else 0)
    rest = len(handles), deadline, flags
    if points is None:
        return answer(c_uint32, "SyncobjWait", array(c_uint32, handles), *rest)
    arrays = array(c_uint32, handles), array(c_uint64, points)
    return answer(c_uint32, "SyncobjTimelineWait", *arrays, *rest)


def transfer(to, to_point, source, point, flags=0):
    drm("SyncobjTransfer", to, c_uint64(to_point), source, c_uint64(point), flags)


def to_fd(handle):
    return answer(c_int, "SyncobjHandleToFD", handle)


def from_fd(fd):
    return answer(c_uint32, "SyncobjFDToHandle", fd)
