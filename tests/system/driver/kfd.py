"""Direct KFD calls, for the scripts that the tests run under wavejit."""

import array
import fcntl
import functools
import os
import struct
from pathlib import Path

VRAM = 1
WRITABLE = 1 << 31
NODES = Path("/sys/class/kfd/kfd/topology/nodes")


def open_device():
    return os.open("/dev/kfd", os.O_RDWR)


def call(fd, number, layout, *values):
    argument = bytearray(struct.pack(layout, *values))
    fcntl.ioctl(fd, 3 << 30 | len(argument) << 16 | ord("K") << 8 | number, argument)
    return struct.unpack(layout, argument)


@functools.cache
def gpu_id():
    return int((NODES / "1" / "gpu_id").read_text())


def version(fd):
    return call(fd, 0x01, "II", 0, 0)


def allocate(fd, size, flags=VRAM):
    """Returns the handle and the mmap offset."""
    return call(fd, 0x16, "QQQQII", 1 << 40, size, 0, 0, gpu_id(), flags)[2:4]


def map_memory(fd, handle):
    ids = array.array("I", [gpu_id()])
    call(fd, 0x18, "QQII", handle, ids.buffer_info()[0], 1, 0)


def create_queue(fd, kind, *engine, percentage=100, priority=7):
    """On the mapped buffer that `allocate` placed. With no engine, passes 1.16's argument."""
    ring = 1 << 40
    places = ring, ring + 4096, ring + 4104, 0
    fields = *places, 4096, gpu_id(), kind, percentage, priority, 0, 0, 0, 0, 0, 0, *engine
    return call(fd, 0x02, "4Q6I3Q2I" + "I4x" * len(engine), *fields)[9]


def destroy_queue(fd, queue):
    call(fd, 0x03, "II", queue, 0)


def available(fd):
    return call(fd, 0x23, "QII", 0, gpu_id(), 0)[0]


def error_of(function, *arguments):
    try:
        function(*arguments)
    except OSError as error:
        return error.errno
    return 0


def free(fd, handle):
    call(fd, 0x17, "Q", handle)


def export_handle(fd, handle):
    """Returns the bytes that another process needs."""
    return call(fd, 0x81, "Q16sII", handle, b"", gpu_id(), 0)[1]


def import_handle(fd, share):
    """Returns the handle and the mmap offset."""
    answer = call(fd, 0x80, "QQQ16sII", 0, 2 << 40, 0, share, gpu_id(), 0)
    return answer[0], answer[2]


def export_dmabuf(fd, handle):
    return call(fd, 0x24, "QII", handle, os.O_CLOEXEC, 0)[2]


def import_dmabuf(fd, dmabuf):
    return call(fd, 0x1D, "QQII", 2 << 40, 0, gpu_id(), dmabuf)[1]
