"""DRM sync objects, through libdrm. The results and errors are those of Linux's drm_syncobj.c."""

import textwrap

from driver import test_devices

PRELUDE = """
from concurrent.futures import ThreadPoolExecutor
from errno import EINVAL, ENOENT, ETIME
from libdrm import *
import threading

def start_waiting(function, *arguments):
    '''Returns once the call sleeps in the driver.'''
    pool = ThreadPoolExecutor(1)
    state = f"/proc/self/task/{pool.submit(threading.get_native_id).result()}/syscall"
    future = pool.submit(function, *arguments)
    while not future.done():
        time.sleep(0.01)
        words = open(state).read().split()
        if words[0] == "202" and words[2] == "0x80":  # futex; Python's locks use another operation.
            break
    return future
"""


def run(script):
    assert not test_devices.run(PRELUDE + textwrap.dedent(script)).stderr


def test_capabilities():
    run("""
        for capability, value in (0x5, 3), (0x13, 1), (0x14, 1):  # PRIME, SYNCOBJ and TIMELINE.
            assert answer(c_uint64, "GetCap", c_uint64(capability)) == value
        assert error_of(answer, c_uint64, "GetCap", c_uint64(1)) == errno.EOPNOTSUPP
    """)


def test_binary_objects():
    run("""
        empty, signalled = create(), create(1)
        assert error_of(create, 2) == EINVAL
        assert wait([signalled]) == 0
        assert error_of(wait, [empty, signalled]) == EINVAL
        assert wait([empty, signalled], None, FOR_SUBMIT) == 1
        assert error_of(wait, [signalled], None, AVAILABLE) == EINVAL
        start = time.monotonic()
        assert error_of(wait, [empty, signalled], None, FOR_SUBMIT | ALL, 0.05) == ETIME
        assert time.monotonic() - start >= 0.05
        assert error_of(change, "Signal", empty, 77) == ENOENT
        assert error_of(wait, [empty]) == EINVAL
        change("Signal", empty)
        wait([empty, signalled], None, ALL)
        change("Reset", signalled)
        assert error_of(wait, [signalled]) == error_of(change, "Reset") == EINVAL
        drm("SyncobjDestroy", empty)
        assert error_of(wait, [empty]) == ENOENT
        assert error_of(drm, "SyncobjDestroy", empty) == EINVAL
    """)


def test_timelines():
    run("""
        line, plain = create(), create(1)
        add_point(line, 1 << 40)
        add_point(line, 7)
        add_point(line, 0)
        assert query(line, plain) == [1 << 40, 0]
        wait([line] * 3, [0, 8, 1 << 40], ALL)
        assert error_of(wait, [line], [2 << 40]) == error_of(wait, [plain], [1]) == EINVAL
        assert error_of(wait, [line], [2 << 40], AVAILABLE) == ETIME
        change("Signal", line)
        assert query(line) == [0]
    """)


def test_transfers():
    run("""
        line, other, plain = create(), create(), create()
        assert error_of(transfer, other, 3, line, 5) == EINVAL
        assert error_of(transfer, 77, 3, line, 5) == ENOENT
        waiting = start_waiting(transfer, other, 3, line, 5, FOR_SUBMIT)
        add_point(line, 6)
        waiting.result()
        transfer(plain, 0, other, 2)
        assert query(other, plain) == [3, 0] and wait([plain]) == 0
        transfer(other, 0, line, 0)
        assert query(other) == [6]
    """)


def test_a_wait_outlasts_a_reset_and_its_handle():
    run("""
        first, second = create(), create()
        waiting = start_waiting(wait, [first, second], [4, 9], FOR_SUBMIT | ALL, 60)
        add_point(first, 4)
        change("Reset", first)
        drm("SyncobjDestroy", first)
        add_point(second, 8)
        assert not waiting.done()
        add_point(second, 9)
        waiting.result()
    """)


def test_an_object_passes_to_another_process():
    run("""
        import subprocess
        line = create()
        add_point(line, 1)
        waiting = start_waiting(wait, [line], [3], FOR_SUBMIT, 60)
        fd = to_fd(line)
        assert not os.get_inheritable(fd)
        child = f"from libdrm import *; h = from_fd({fd}); add_point(h, query(h)[0] + 2)"
        subprocess.run([sys.executable, "-c", child], pass_fds=[fd], check=True)
        waiting.result()
        again = from_fd(fd)
        os.close(fd)
        drm("SyncobjDestroy", line)
        assert error_of(to_fd, line) == EINVAL
        assert query(again, from_fd(to_fd(again))) == [3, 3]
        for stranger in node, os.memfd_create("other"), 999:
            assert error_of(from_fd, stranger) == EINVAL
    """)


def test_sync_files():
    run("""
        empty, signalled = create(), create(1)
        assert error_of(answer, c_int, "SyncobjExportSyncFile", empty) == EINVAL
        fence = answer(c_int, "SyncobjExportSyncFile", signalled)
        assert select.select([fence], [], [], 0)[0]
        assert error_of(from_fd, fence) == EINVAL
        assert error_of(drm, "SyncobjImportSyncFile", empty, to_fd(signalled)) == EINVAL
        drm("SyncobjImportSyncFile", empty, fence)
        wait([empty])
        at_point = struct.pack("IIiIQ", empty, 3, fence, 0, 12)  # As newer libdrm passes it.
        drm("Ioctl", ctypes.c_ulong(0xC01864C2), ctypes.create_string_buffer(at_point))
        assert query(empty) == [12]
    """)


def test_a_change_of_mappings_takes_and_gives_fences():
    run("""
        MAP, UNMAP, DELAY, READABLE = 1, 2, 1, 2
        kfd = open_device()
        buffer = answer(c_uint32, "PrimeFDToHandle", export_dmabuf(kfd, allocate(kfd, 4096)[0]))

        def gem_va(operation, out, point, inputs=(), flags=READABLE):
            handles = array(c_uint32, inputs)
            fences = point, out, len(inputs), ctypes.addressof(handles)
            whole = struct.pack("4I4Q2IQ", buffer, 0, operation, flags, 3 << 40, 0, 4096, *fences)
            drm("CommandWriteRead", 8, ctypes.create_string_buffer(whole), len(whole))

        line, empty = create(), create()
        assert error_of(gem_va, MAP, 77, 1) == error_of(gem_va, MAP, line, 1, [77]) == ENOENT
        assert error_of(gem_va, MAP, line, 1, [empty]) == EINVAL
        assert error_of(gem_va, MAP, line, 1, [0]) == EINVAL
        assert error_of(gem_va, MAP, line, 1, [], READABLE | DELAY) == EINVAL
        assert error_of(gem_va, UNMAP, line, 1) == ENOENT  # None of those has mapped it.
        assert query(line) == [0]
        gem_va(MAP, line, 1)
        wait([line], [1], FOR_SUBMIT, 60)
        gem_va(UNMAP, empty, 0, [line])
        assert wait([empty]) == 0 and query(line, empty) == [1, 0]
    """)
