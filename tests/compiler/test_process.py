"""The compiler process: who shares it, when it ends, and what happens when it fails."""

import os
import signal
from pathlib import Path

import pytest

import harness

from .rig import MOCK, eventually, is_running


def environment_of(pid):
    entries = Path(f"/proc/{pid}/environ").read_text().split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)


def daemon_folder_of(client):
    client.ask("address")  # Once it answers, wavejit has handed over to it.
    return environment_of(client.process.pid)["WAVEJIT_DAEMON_DIR"]


def start_clients_of_one_daemon(rig, count):
    first = rig.start(harness.WAVEJIT)
    folder = daemon_folder_of(first)
    return [first, *(rig.start(WAVEJIT_DAEMON_DIR=folder) for _ in range(count - 1))]


def test_it_is_hidden_and_ends_with_its_owner(rig, launcher):
    client = rig.start(*launcher, LD_PRELOAD="libm.so.6")
    client.now(0, rig.request())
    [compiler], [worker] = rig.compilers(), rig.workers()
    assert client.ask("children") == 0
    assert "LD_PRELOAD" not in environment_of(compiler)
    assert os.getsid(compiler) != os.getsid(client.process.pid)
    client.finish()
    eventually(lambda: not is_running(compiler) and not is_running(worker))


def test_clients_of_a_daemon_share_it_and_use_the_cores(rig):
    clients = start_clients_of_one_daemon(rig, 3)
    for tag, client in enumerate(clients):
        client.tell("now", 0, 10, rig.request(tag, verb="hold"))
    cores = min(len(os.sched_getaffinity(0)), 2)
    eventually(lambda: len(set(rig.workers())) >= cores)
    rig.open_gate()
    assert all(client.answer() for client in clients)
    assert len(set(rig.compilers())) == 1
    assert len(set(rig.workers())) <= len(os.sched_getaffinity(0))


def test_a_client_with_much_to_compile_does_not_starve_another(rig):
    core = min(os.sched_getaffinity(0))
    greedy = rig.start("taskset", "-c", str(core), harness.WAVEJIT)
    modest = rig.start(WAVEJIT_DAEMON_DIR=daemon_folder_of(greedy))
    for slot in range(200):
        greedy.tell("now", slot, 10, rig.request(slot, number=100))
    eventually(rig.compiled)
    assert modest.now(0, rig.request("modest"))
    assert "199" not in rig.compiled()


def test_a_missing_compiler_gets_one_warning(rig, launcher):
    client = rig.start(*launcher, WAVEJIT_COMPILER=rig.folder / "absent")
    for slot in range(20):
        client.order(slot, rig.request(slot))
    client.insist(0, until=client.messages)
    assert client.finish() == 0
    [message] = client.messages()
    assert f"cannot start the compiler {rig.folder}/absent: No such file" in message


def test_a_compiler_that_ends_at_once_gets_one_warning(rig, launcher):
    client = rig.start(*launcher, WAVEJIT_COMPILER="/bin/false")
    client.order(0, rig.request())
    client.insist(0, until=client.messages)
    assert client.finish() == 0
    [message] = client.messages()
    assert "the compiler crashed or was killed" in message


@pytest.mark.parametrize(
    ("verb", "number", "cause", "attempts"),
    [
        ("signal", signal.SIGSEGV, "crashed (Segmentation fault): last words", 2),
        ("signal", signal.SIGKILL, "was killed (Killed): last words", 2),
        ("refuse", 0, "the request is malformed", 1),
    ],
)
def test_a_bad_request_does_not_stop_others(rig, launcher, verb, number, cause, attempts):
    client = rig.start(*launcher)
    for slot in range(2):
        client.order(slot, rig.request(slot, verb=verb, number=int(number)))
        client.insist(slot, until=lambda tag=str(slot): rig.compiled().count(tag) == attempts)
    client.order(2, rig.request("good"))
    client.insist(2)
    assert client.call(2, 1) == 2
    assert client.ask("address", 0) == client.ask("address", 1) == 0
    assert len(rig.compiled()) == 2 * attempts + 1
    [message] = client.messages()
    assert message.startswith("wavejit: cannot compile kernel+0x40")
    assert message.endswith(cause)


def test_restarts_are_limited(rig):
    client = rig.start()
    for slot in range(20):
        client.order(slot, rig.request(slot, verb="signal", number=int(signal.SIGABRT)))
        client.ask("want", slot, 10**9)
    client.insist(0, until=lambda: len(rig.compiled()) >= 8)
    rig.run(rig.request("cached"))
    client.order(20, rig.request("cached"))
    client.insist(20)
    assert len(rig.compiled()) == 8 + 1
    assert len(client.messages()) == 1


@pytest.mark.parametrize("verb", ["hold", "work"], ids=["busy", "idle"])
def test_a_killed_compiler_is_reported_and_replaced(rig, launcher, verb):
    client = rig.start(*launcher)
    client.order(0, rig.request(verb=verb))
    client.insist(0, until=rig.compiled if verb == "hold" else None)
    compiler, worker = rig.compilers()[0], rig.workers()[0]
    os.kill(compiler, signal.SIGKILL)
    eventually(lambda: not is_running(compiler) and not is_running(worker))
    rig.open_gate()
    client.order(1, rig.request("later"))
    assert client.insist(1)
    assert client.insist(0)
    assert rig.compilers()[-1] != compiler
    [message] = client.messages()
    assert "killed" in message


def test_code_that_is_needed_now_never_falls_back(rig, launcher):
    client = rig.start(*launcher)
    assert client.now(0, rig.request(verb="signal", number=int(signal.SIGBUS))) is None
    assert client.finish() == -signal.SIGABRT
    assert client.messages() == [
        "wavejit: cannot compile kernel+0x40: the compiler crashed (Bus error): last words"
    ]


def test_a_compiler_of_another_build_is_refused(rig):
    folder = daemon_folder_of(rig.start(harness.WAVEJIT))
    client = rig.start(WAVEJIT_DAEMON_DIR=folder, WAVEJIT_COMPILER=harness.WAVEJIT)
    assert client.now(0, rig.request()) is None
    assert client.messages()[0].endswith("of another build")


def test_run_by_hand_it_says_what_it_is():
    result = harness.execute([MOCK])
    assert result.returncode == 2
    assert "starts by itself" in result.stderr
