"""One client's end or misbehaviour harms no other, and the daemon's end hangs none."""

import contextlib
import random
import re
import socket
import struct
import time

import pytest

import harness
from daemon.rig import eventually, finish
from daemon.stress import descriptors, is_idle, kill_at_random

WIRE = (harness.CHECKOUT / "src" / "protocol" / "wire.h").read_text()
VERSION = int(re.search(r"WJ_WIRE_VERSION = (\d+)", WIRE)[1])
TYPES = re.findall(r"^    WJ_MESSAGE_(\w+),", WIRE, re.MULTILINE)


def header(name):
    return struct.pack("II", VERSION, TYPES.index(name))


def test_others_carry_on_past_faults_and_endless_kernels(rig):
    rig.daemon("--plugin", "throughput")
    worker, spinner = rig.client("work"), rig.client("spin")
    for job, cause in [("fault", "Memory access fault"), ("illegal", "illegal")]:
        status, _, errors = finish(rig.client(job, wait=False))
        assert status != 0
        assert cause.lower() in errors.lower()
    assert finish(worker) == (0, "ok\n", "")
    spinner.kill()
    spinner.wait()
    assert is_idle(rig.status())


def expect_drop(client, message, descriptor=None):
    """Raises TimeoutError if the daemon keeps the connection."""
    with client, contextlib.suppress(ConnectionError):
        if descriptor is not None:
            socket.send_fds(client, [message], [descriptor] * 3)
        else:
            client.sendall(message)
        while client.recv(65536):
            pass


def test_a_bad_message_drops_only_its_sender(rig):
    daemon = rig.daemon()
    worker = rig.client("work")
    rig.status()
    before = descriptors(daemon)
    for message in [
        b"x",
        header("ADOPT") + b"x",
        header("HELLO") * 2,
        header("WELCOME") + bytes(1 << 22),
        header("KERNEL") + bytes(2048),
        header("HELLO") + header("KERNEL") + b"\xff" * 2048,
        struct.pack("II", VERSION, 1 << 31),
        random.Random(1).randbytes(1 << 20),
    ]:
        expect_drop(rig.connect(), message)
    expect_drop(rig.connect(), header("SETTLE"), descriptor=0)
    with rig.connect() as client:
        client.send(struct.pack("II", 999, TYPES.index("HELLO")))
        assert b"another version, with protocol 999" in client.recv(4096)
    # The worker may have started the compiler meanwhile.
    assert eventually(lambda: descriptors(daemon) <= before + 1)
    assert finish(worker) == (0, "ok\n", "")


def test_a_client_that_stops_reading_is_dropped(rig):
    rig.daemon()
    with rig.connect() as silent, rig.connect() as deaf:
        silent.sendall(header("HELLO"))
        with pytest.raises(ConnectionError):
            for _ in range(1 << 20):
                deaf.sendall(header("SETTLE"))
        rig.wavejit("--attach", rig.worker, "once").check()


def test_clients_fail_soon_after_the_daemon_is_killed(rig):
    daemon = rig.daemon()
    clients = [rig.client("work"), rig.client("spin")]
    daemon.kill()
    deadline = time.monotonic() + 5
    for client in clients:
        assert client.wait(deadline - time.monotonic()) > 0
        assert f"wavejit: lost the daemon in {rig.folder}" in finish(client)[2]


def test_no_copy_succeeds_wrongly_after_the_daemon_is_killed(rig):
    daemon = rig.daemon()
    client = rig.client("copy")
    daemon.kill()
    daemon.wait()
    status, output, errors = finish(client)
    assert (status, output) == (1, "")
    assert "because its daemon is gone" in errors


def test_clients_outlast_rounds_of_killing(rig, request):
    """`./dev conformance daemon` is the full form."""
    kill_at_random(rig, count=8, rounds=6, seed=request.config.getoption("seed"))
