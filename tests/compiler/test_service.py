"""Orders, their priority and budget, and what the service does to the process that it is in."""

import os
import re
import subprocess
import time
from pathlib import Path

import harness

from .rig import adder, eventually


def test_code_arrives_in_the_background(rig, launcher):
    client = rig.start(*launcher)
    assert client.order(0, rig.request(code=adder(5))) == 0
    client.insist(0)
    assert client.call(0, 1) == 6
    assert (client.finish(), client.messages()) == (0, [])


def test_equal_requests_share_code_until_the_last_is_cancelled(rig):
    client = rig.start(WAVEJIT_CACHE="off")
    client.order(0, rig.request())
    client.order(1, rig.request())
    address = client.insist(1)
    assert client.ask("address", 0) == client.order(2, rig.request()) == address
    client.ask("cancel", 0)
    client.ask("cancel", 1)
    assert client.call(2, 1) == 2
    assert rig.compiled() == ["a"]
    client.ask("cancel", 2)
    assert not any(line.startswith(f"{address:x}-") for line in client.maps())


def test_code_is_packed_and_never_writable(rig):
    client = rig.start()
    addresses = [client.now(slot, rig.request(slot)) for slot in range(4)]
    assert addresses[0] % 64 == 0
    assert addresses == [addresses[0] + 64 * slot for slot in range(4)]
    assert [line for line in client.maps() if line.split()[1].startswith("rwx")] == []


def hold_the_thread(rig, client):
    client.order(0, rig.request("first", verb="hold"))
    client.insist(0, until=rig.compiled)


def test_the_most_wanted_comes_first(rig):
    client = rig.start()
    hold_the_thread(rig, client)
    for slot, demand in enumerate([10**7, 10**9, 10**8], 1):
        client.order(slot, rig.request(slot))
        client.ask("want", slot, demand)
    rig.open_gate()
    eventually(lambda: client.ask("address", 1))
    assert rig.compiled() == ["first", "2", "3", "1"]


def test_a_hit_does_not_wait_for_a_compile(rig):
    rig.run(rig.request("cached"))
    client = rig.start()
    client.order(0, rig.request("slow", verb="hold"))
    client.insist(0, until=lambda: "slow" in rig.compiled())
    assert client.order(1, rig.request("cached"))


def test_cancelled_orders_are_forgotten(rig):
    client = rig.start()
    hold_the_thread(rig, client)
    client.order(1, rig.request("cancelled"))
    client.ask("want", 1, 10**9)
    client.order(2, rig.request("kept"))
    client.ask("cancel", 0)
    client.ask("cancel", 1)
    rig.open_gate()
    client.insist(2)
    assert rig.compiled() == ["first", "kept"]
    assert client.ask("address", 0) == 0


def context_switches(client):
    statuses = Path(f"/proc/{client.process.pid}/task").glob("*/status")
    return [re.findall(r"ctxt_switches:\s*(\d+)", status.read_text()) for status in statuses]


def falls_silent(client):
    before = context_switches(client)
    time.sleep(0.3)
    return context_switches(client) == before


def test_on_a_busy_core_code_waits_until_it_has_run_for_long(rig):
    core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    with subprocess.Popen([*core, "timeout", "60", "sh", "-c", "while :; do :; done"]) as busy:
        try:
            client = rig.start(*core)
            client.order(0, rig.request(), instructions=1000)
            client.ask("want", 0, 100)
            eventually(lambda: falls_silent(client))
            assert rig.compiled() == []
            assert client.insist(0)
        finally:
            busy.terminate()


def test_exit_does_not_wait_for_a_compile(rig, launcher):
    client = rig.start(*launcher)
    hold_the_thread(rig, client)
    assert (client.finish(), client.messages()) == (0, [])


def test_a_forked_child_has_a_service_of_its_own(rig, launcher):
    client = rig.start(*launcher)
    client.now(1, rig.request(code=adder(10)))
    client.order(0, rig.request("held", verb="hold"))
    client.insist(0, until=lambda: "held" in rig.compiled())
    assert client.ask("fork") == 0
    rig.open_gate()
    client.ask("cancel", 1)
    client.order(1, rig.request(code=adder(20)))
    client.insist(1)
    assert client.call(1, 1) == 21
    assert client.ask("exit", 0, 3) == 3 << 8
    assert client.call(1, 1) == 11
    assert client.insist(0)
    assert client.messages() == []


def test_the_program_may_close_every_descriptor(rig, launcher):
    client = rig.start(*launcher)
    hold_the_thread(rig, client)
    client.ask("close_all")
    rig.open_gate()
    client.insist(0)
    assert client.now(1, rig.request("later"))
    assert (client.call(0, 1), client.call(1, 2)) == (2, 3)
    assert client.ask("closed") == 0
    assert client.messages() == []


def test_a_request_is_out_of_the_programs_reach(rig):
    client = rig.start(harness.WAVEJIT)
    hold_the_thread(rig, client)
    files = [os.readlink(fd) for fd in Path(f"/proc/{client.process.pid}/fd").iterdir()]
    assert not [name for name in files if name.startswith("socket:")]
    client.ask("close_all")
    rig.open_gate()
    client.insist(0)
    assert len(rig.compiled()) == len(rig.entries()) == 1


def test_dumps_include_cached_units(rig):
    rig.run(rig.request())
    client = rig.start(harness.WAVEJIT, "--dump", "new/dumps", options={"cwd": rig.folder})
    client.now(0, rig.request())
    dumps = list((rig.folder / "new" / "dumps").glob("kernel+0x40.*"))
    texts = {path.suffix: path.read_text() for path in dumps}
    assert texts == {".wave": "the wave IR", ".ll": "the LLVM IR", ".s": "the assembly"}


def test_a_dump_that_cannot_be_written_gets_one_warning(rig):
    [message] = rig.run(rig.request(), WAVEJIT_DUMP=rig.new_file())
    assert re.match("wavejit: cannot write the dump .*Not a directory", message)


def test_the_perf_map_covers_the_code(rig):
    client = rig.start(harness.WAVEJIT, "--perf-map")
    path = Path(f"/tmp/perf-{client.process.pid}.map")
    try:
        addresses = [client.now(slot, rig.request(slot, adder(padding=500))) for slot in range(2)]
        rows = [line.split() for line in path.read_text().splitlines()]
    finally:
        path.unlink(missing_ok=True)
    assert [(int(row[0], 16), row[2]) for row in rows] == [(at, "kernel+0x40") for at in addresses]
    assert 500 < int(rows[0][1], 16) <= addresses[1] - addresses[0]
