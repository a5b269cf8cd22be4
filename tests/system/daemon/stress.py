"""Clients that check their results while others are killed."""

import os
import random
import re
import time
from pathlib import Path

from daemon.rig import eventually, finish, read_line


def is_idle(status):
    return not (status["clients"] or status["kernels"] or status["gpus"][0]["vram_used_bytes"])


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


def resident_kib(process):
    """Without the pages of files, which the host may drop, and so hide a leak."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return sum(map(int, re.findall(r"(?:RssAnon|RssShmem|VmSwap):\s*(\d+)", status)))


def kill(client):
    assert client.poll() is None, finish(client)
    client.kill()
    errors = finish(client)[2]
    assert errors == "", errors


def kill_at_random(rig, count, rounds, seed):
    chance = random.Random(seed)
    daemon = rig.daemon("--cus", 8)

    def measure():
        listed = {client["pid"] for client in rig.status()["clients"]}
        assert listed == {client.pid for client in clients}, listed
        return descriptors(daemon), resident_kib(daemon)

    rig.status()
    when_idle = descriptors(daemon)
    clients = [rig.client("work", wait=False) for _ in range(count)]
    for client in clients:
        assert read_line(client) == "ready", finish(client)
    first = measure()
    for _ in range(rounds):
        kill(clients.pop(chance.randrange(count)))
        # This one goes at some moment of its start.
        newcomer = rig.client("work", wait=False)
        time.sleep(chance.uniform(0, 0.5))
        kill(newcomer)
        clients.append(rig.client("work"))
    last = measure()
    figures = f"the daemon's descriptors and KiB went from {first} to {last}"
    print(figures)
    # Requests for the compiler come and go, and the first one starts it.
    assert eventually(lambda: descriptors(daemon) <= first[0] + 1), figures
    assert last[1] <= first[1] + 256, figures
    for client in clients:
        assert (end := finish(client)) == (0, "ok\n", ""), end
    assert is_idle(rig.status()), rig.status()
    assert eventually(lambda: descriptors(daemon) <= when_idle + 1), descriptors(daemon)


def soak(rig, programs, seconds, seed):
    """Short programs come and go, and some are killed, beside two clients that stay."""
    chance = random.Random(seed)
    daemon = rig.daemon("--cus", 8, "--gpus", 2)
    stayers = [rig.client("work") for _ in range(2)]

    def run_until(end):
        while time.monotonic() < end:
            for program in chance.sample(programs, len(programs)):
                rig.wavejit("--attach", program).check()
            kill(rig.client("work"))
        rig.status()
        return [(descriptors(each), resident_kib(each)) for each in (daemon, *stayers)]

    start = time.monotonic()
    first, last = run_until(start + seconds / 5), run_until(start + seconds)
    figures = f"descriptors and KiB of the daemon and two clients went from {first} to {last}"
    print(figures)
    for before, after in zip(first, last, strict=True):
        assert after[0] <= before[0] + 1 and after[1] <= before[1] + 1024, figures
    for client in stayers:
        assert (end := finish(client)) == (0, "ok\n", ""), end
