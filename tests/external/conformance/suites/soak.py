"""mixed clients of one daemon for 30 minutes, times --patience"""

import harness
from conformance import Case
from daemon.rig import open_rig
from daemon.stress import soak

STACKS = ("host",)
PROGRAMS = ("copies", "fork", "graphs", "ipc_memory", "managed_memory", "scratch", "streams")


def cases(_stack, seed):
    folder = harness.CHECKOUT / "tests" / "system" / "hip"
    programs = [harness.build_hip(folder / f"{name}.hip", "-O3") for name in PROGRAMS]

    def run(seconds):
        with open_rig() as rig:
            soak(rig, programs, seconds, seed)

    return [Case(f"seed {seed}", run, seconds=1800)]
