"""Direct KFD calls, for the scripts that the tests run under wavejit."""

import fcntl
import functools
import os
import struct
from pathlib import Path

VRAM = 1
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


def allocate(fd, size):
    """Returns the handle and the mmap offset."""
    return call(fd, 0x16, "QQQQII", 1 << 40, size, 0, 0, gpu_id(), VRAM)[2:4]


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
