"""from the start of two ranks to their first all-reduce, on each stack that has RCCL"""

import time
from collections.abc import Iterator
from statistics import median

import harness
from bench import PROGRAMS, Figure, readings

RUNS = 3


def measure_stack(stack: str) -> Iterator[Figure]:
    harness.install(stack, "librccl-dev")
    source = PROGRAMS / "rccl" / "start.hip"
    program = harness.build_hip(source, "-O3", "-rdynamic", "-lrccl", stack=stack)
    launcher: list[harness.Argument] = [harness.WAVEJIT, "--gpus", 2, "--cache", "off", "--"]

    def run(*command: harness.Argument) -> dict[str, float]:
        env = harness.RCCL_ON_LOOPBACK
        return readings(harness.execute(command, env=env, timeout=600, stack=stack))

    def seconds_to_main(*command: harness.Argument) -> float:
        start = time.monotonic()
        return run(*command, program, "main")["now"] - start

    launch = max(median(seconds_to_main(*launcher) - seconds_to_main() for _ in range(RUNS)), 0)
    runs = [run(*launcher, program) for _ in range(RUNS)]
    total, own = (launch + median(run[key] for run in runs) for key in ("seconds", "own"))
    yield Figure(f"{stack}: to the first result", total, "s")
    yield Figure(f"{stack}: wavejit's share", own, "s", at_most=2)


def measure() -> Iterator[Figure]:
    for stack in ("debian13", "rocm7"):
        yield from measure_stack(stack)
