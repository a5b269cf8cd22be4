"""The device files and the daemon, used directly."""

import sys
import textwrap
from pathlib import Path

import harness
from daemon.rig import eventually

PRELUDE = """
import errno, mmap, os, select, signal, stat, struct, sys, time
from daemon_socket import connect, daemon_pid
from kfd import *
folder = os.environ["WAVEJIT_DAEMON_DIR"]

def signal_daemon(number):
    pidfd = os.pidfd_open(daemon_pid())
    signal.pidfd_send_signal(pidfd, number)
    select.select([pidfd], [], [])
"""


def run(script, *arguments, options=(), env=None):
    env = {"PYTHONPATH": str(Path(__file__).parent), **(env or {})}
    program = PRELUDE + textwrap.dedent(script)
    return harness.run(sys.executable, "-c", program, *arguments, options=options, env=env).check()


def test_nothing_starts_until_a_gpu_is_opened():
    run("""
        assert len(os.listdir("/proc/self/task")) == 1
        assert len(os.listdir("/proc/self/fd")) == 4
        assert error_of(os.wait) == errno.ECHILD
    """)


def test_there_is_no_vbios():
    """The answers are those of Linux's amdgpu_kms.c for a GPU without one."""
    result = run("""
        import ctypes, libdrm
        SIZE, IMAGE, INFO = 1, 2, 3

        def vbios(kind):
            out = ctypes.create_string_buffer(b"?" * 256, 256)
            query = struct.pack("QIIII8x", ctypes.addressof(out), len(out), 0x1B, kind, 0)
            libdrm.drm("CommandWrite", ctypes.c_ulong(5), query, ctypes.c_ulong(len(query)))
            return out.raw.rstrip(b"?")

        assert vbios(SIZE) == bytes(4) and vbios(INFO) == bytes(200)
        assert error_of(vbios, IMAGE) == error_of(vbios, 4) == errno.EINVAL
    """)
    assert not result.stderr


def test_paths_look_like_the_real_ones():
    run(
        """
        names = ["by-path", "card0", "card1", "renderD128", "renderD129"]
        assert sorted(os.listdir("/dev/dri")) == names
        node = os.fstat(os.open("/dev/dri/renderD129", os.O_RDWR))
        assert stat.S_ISCHR(node.st_mode) and node.st_rdev == os.makedev(226, 129)
        assert stat.S_ISCHR(os.stat("/dev/kfd").st_mode)
        assert not os.path.exists("/dev/kfd2")
        assert "card1" in os.listdir("/sys/dev/char/226:129/device/drm")
        device = os.popen("realpath /sys/class/drm/card1/device").read().strip()
        assert device.startswith("/sys/devices/pci")
        assert open(device + "/vendor").read() == "0x1002\\n"
        """,
        options=["--gpus", 2],
    )


def test_descriptors_are_known_by_inode():
    run("""
        fd = open_device()
        copy = os.dup(fd)
        os.dup2(os.open("/dev/null", os.O_RDWR), fd)
        assert version(copy)[0] == 1
        assert error_of(version, fd) == errno.ENOTTY
        os.set_inheritable(copy, True)
        os.execv(sys.executable, ["python", "-c", f"import kfd; assert kfd.available({copy})"])
    """)


def test_a_buffer_mapped_twice_is_one_memory():
    run("""
        fd = open_device()
        offset = allocate(fd, 8192)[1]
        render = os.open("/dev/dri/renderD128", os.O_RDWR)
        whole = mmap.mmap(render, 8192, offset=offset)
        half = mmap.mmap(render, 4096, offset=offset + 4096)
        whole[4100] = 7
        assert half[4] == 7
        assert error_of(lambda: mmap.mmap(render, 12288, offset=offset)) == errno.EINVAL
    """)


def test_an_unknown_ioctl_is_named():
    result = run('assert error_of(call, open_device(), 0x7E, "Q", 0) == errno.ENOTTY')
    assert result.stderr == "wavejit: KFD ioctl 0x7e (unknown) is not supported\n"


def test_a_forked_child_must_open_the_device_afresh():
    run("""
        fd = open_device()
        total = available(fd)
        handle = allocate(fd, 1 << 30)[0]
        if os.fork() == 0:
            assert error_of(free, fd, handle) == errno.EBADF
            fd = open_device()
            assert error_of(free, fd, handle) == errno.EINVAL
            allocate(fd, 2 << 30)
            assert available(fd) == total - (3 << 30)
            os._exit(0)
        assert os.wait()[1] == 0
        assert available(fd) == total - (1 << 30)
        free(fd, handle)
        assert available(fd) == total
    """)


def test_the_daemon_waits_for_the_launched_process_then_cleans_up():
    result = run("""
        for _ in range(2):
            if os.fork() == 0:
                os._exit(not available(open_device()))
            assert os.wait()[1] == 0
            time.sleep(0.1)
        assert stat.S_IMODE(os.stat(folder).st_mode) == 0o700
        print(folder, end="")
    """)
    assert eventually(lambda: not Path(result.stdout).exists())


def test_the_daemon_waits_for_a_client_that_outlives_the_launch(tmp_path):
    script = """
        parent = os.pidfd_open(os.getpid())
        reader, writer = os.pipe()
        if os.fork() == 0:
            fd = open_device()
            os.write(writer, b"x")
            select.select([parent], [], [])
            time.sleep(0.2)
            allocate(fd, 1 << 20)
            os.mkdir(sys.argv[1])
        else:
            os.read(reader, 1)
            print(folder, end="")
    """
    result = run(script, tmp_path / "allocated")
    assert eventually((tmp_path / "allocated").exists)
    assert eventually(lambda: not Path(result.stdout).exists())


def test_a_killed_daemon_gives_errors():
    result = run("""
        fd = open_device()
        assert available(fd)
        signal_daemon(signal.SIGKILL)
        errors = [error_of(allocate, fd, 4096), error_of(available, fd), error_of(open_device)]
        if os.fork() == 0:
            os._exit(error_of(open_device))
        errors.append(os.waitstatus_to_exitcode(os.wait()[1]))
        assert errors == [errno.ENODEV] * 4
    """)
    assert result.stderr.count("wavejit: lost the daemon") == 1
    assert result.stderr.count("wavejit: cannot reach the daemon") == 1


def test_a_terminated_daemon_cleans_up():
    run("""
        signal_daemon(signal.SIGTERM)
        assert not os.path.exists(folder)
    """)


def test_the_folder_of_a_killed_daemon_is_swept(tmp_path_factory):
    parent = tmp_path_factory.mktemp("run")
    env = {"XDG_RUNTIME_DIR": str(parent)}
    run("signal_daemon(signal.SIGKILL)", env=env)
    assert len(list(parent.iterdir())) == 1
    script = """
        import subprocess
        subprocess.run([sys.argv[1], "rocminfo"], check=True)
        assert available(open_device())
    """
    run(script, harness.WAVEJIT, env=env)
    assert eventually(lambda: not any(parent.iterdir()))


def test_a_bad_message_drops_only_its_sender():
    run("""
        fd = open_device()
        for message in [b"x", bytes(100)]:
            client = connect()
            client.send(message)
            assert client.recv(4096) == b""
        client = connect()
        client.send(struct.pack("II", 999, 1))
        assert b"another version" in client.recv(4096)
        assert available(fd) > 0
    """)


def test_an_unusable_temporary_folder_is_passed_over(tmp_path):
    long = tmp_path / ("x" * 120)
    long.mkdir()
    run("assert available(open_device())", env={"XDG_RUNTIME_DIR": "/none", "TMPDIR": str(long)})
    assert list(long.iterdir()) == []
