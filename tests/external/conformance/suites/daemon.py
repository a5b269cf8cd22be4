"""32 clients of one daemon, through 200 rounds of killing one"""

from conformance import Case
from daemon.rig import open_rig
from daemon.stress import kill_at_random

STACKS = ("host",)


def cases(_stack, seed):
    def run(_timeout):
        # Each wait has a limit of its own.
        with open_rig() as rig:
            kill_at_random(rig, count=32, rounds=200, seed=seed)

    return [Case(f"32 clients, 200 rounds, seed {seed}", run, seconds=3600)]
