"""Scenarios of shared memory, by direct KFD calls. test_sharing.py runs each under wavejit."""

import errno
import mmap
import os
import random
import resource
import signal
import sys
from pathlib import Path

import kfd
from daemon_socket import daemon_pid

MIB = 1 << 20
device = kfd.open_device()
whole = kfd.available(device)


def used():
    return whole - kfd.available(device)


def filled(fd, size, byte):
    handle, offset = kfd.allocate(fd, size)
    mmap.mmap(fd, size, offset=offset).write(bytes([byte]) * size)
    return handle


def contents(offset, size):
    return set(mmap.mmap(device, size, offset=offset)[::4096])


def descriptors(pid="self"):
    return len(os.listdir(f"/proc/{pid}/fd"))


def backed_bytes():
    """The host memory behind this process's arenas, its own and those that it borrows."""
    files = [path.stat() for path in Path("/proc/self/fd").iterdir() if path.exists()]
    return sum(file.st_blocks * 512 for file in files if file.st_size >= 1 << 30)


class Owner:
    """A child that calls `prepare(fd)`, passes on the handle that it gives, and waits."""

    def __init__(self, prepare):
        reader, writer = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            fd = kfd.open_device()
            os.write(writer, kfd.export_handle(fd, prepare(fd)))
            signal.alarm(60)
            signal.pause()
        os.close(writer)
        self.share = os.read(reader, 16)
        os.close(reader)

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)


def a_killed_owner_leaves_only_what_is_held():
    owner = Owner(lambda fd: [filled(fd, 8 * MIB, byte) for byte in (1, 2, 3)][1])
    before = descriptors()
    handle, offset = kfd.import_handle(device, owner.share)
    assert used() == backed_bytes() == 24 * MIB
    owner.kill()
    assert used() == backed_bytes() == 8 * MIB
    assert contents(offset, 8 * MIB) == {2}
    kfd.free(device, handle)
    assert used() == 0 and descriptors() == before
    assert kfd.error_of(kfd.import_handle, device, owner.share) == errno.EINVAL


def a_descriptor_holds_memory():
    handle = filled(device, 4 * MIB, 7)
    share, first = kfd.export_handle(device, handle), kfd.export_dmabuf(device, handle)
    assert os.lseek(first, 0, os.SEEK_END) == 4 * MIB
    second = os.dup(first)
    os.close(first)
    kfd.free(device, handle)
    other = filled(device, 4 * MIB, 9)
    assert used() == 8 * MIB
    handle, offset = kfd.import_handle(device, share)
    assert contents(offset, 4 * MIB) == {7}
    kfd.free(device, handle)
    kfd.free(device, kfd.import_dmabuf(device, second))
    kfd.free(device, other)
    assert used() == 4 * MIB
    os.close(second)
    assert used() == backed_bytes() == 0


def random_use_leaves_nothing():
    """The model: a block costs its size while any handle or descriptor names it."""
    chance, handles, dmabufs, daemon = random.Random(1), {}, {}, daemon_pid()
    before = descriptors(daemon)
    for step in range(600):
        action = chance.choice(["allocate", "export", "import", "free", "free", "close"])
        if action == "allocate":
            handles[kfd.allocate(device, 2 * MIB)[0]] = step
        elif action == "export" and handles:
            handle = chance.choice(list(handles))
            dmabufs[kfd.export_dmabuf(device, handle)] = handles[handle]
        elif action == "import" and dmabufs:
            dmabuf = chance.choice(list(dmabufs))
            handles[kfd.import_dmabuf(device, dmabuf)] = dmabufs[dmabuf]
        elif action == "free" and handles:
            kfd.free(device, handle := chance.choice(list(handles)))
            del handles[handle]
        elif action == "close" and dmabufs:
            os.close(dmabuf := chance.choice(list(dmabufs)))
            del dmabufs[dmabuf]
        assert used() == 2 * MIB * len({*handles.values(), *dmabufs.values()}), step
    for dmabuf in dmabufs:
        os.close(dmabuf)
    for handle in handles:
        kfd.free(device, handle)
    assert used() == 0
    assert descriptors(daemon) <= before + 1  # It keeps an arena until the owner next collects.


def thousands_of_blocks_need_few_descriptors():
    daemon = daemon_pid()
    before = descriptors(daemon)
    for _ in range(2000):
        kfd.export_handle(device, kfd.allocate(device, 4096)[0])
    assert descriptors(daemon) < before + 4


def bad_input_is_refused():
    handle = filled(device, MIB, 1)
    assert kfd.error_of(kfd.export_handle, device, handle + 1) == errno.EINVAL
    assert kfd.error_of(kfd.import_handle, device, bytes(16)) == errno.EINVAL
    assert kfd.error_of(kfd.import_dmabuf, device, os.memfd_create("other")) == errno.EINVAL
    assert kfd.error_of(kfd.import_dmabuf, device, 999) == errno.EBADF
    assert kfd.error_of(mmap.mmap, kfd.export_dmabuf(device, handle), MIB) == errno.EACCES
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    while (error := kfd.error_of(kfd.export_dmabuf, device, handle)) == 0:
        pass
    assert error == errno.EMFILE
    kfd.export_handle(device, kfd.allocate(device, MIB)[0])


globals()[sys.argv[1]]()
print("ok")
