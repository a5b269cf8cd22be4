"""upper bounds on wavejit's own share of a trivial program's start, and its cost when idle"""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import harness
from bench import Figure, program, readings

RUNS = 7


def seconds_to_main(*command: str | Path) -> float:
    start = time.monotonic()
    return readings(harness.execute([*command, "main"]))["now"] - start


def measure() -> Iterator[Figure]:
    trivial = program("trivial", "-rdynamic", "-ldl")
    launch = median(
        seconds_to_main(harness.WAVEJIT, "--", trivial) - seconds_to_main(trivial)
        for _ in range(RUNS)
    )
    runs = [readings(harness.run(trivial, "start")) for _ in range(RUNS)]
    start = {key: median(run[key] for run in runs) for key in runs[0]}
    own = launch + start["in_calls"] + start["other_threads"]
    yield Figure("main() to the first result, ROCm included", 1e3 * start["seconds"], "ms")
    yield Figure("wavejit's share of the start", 1e3 * own, "ms", at_most=50)
    yield Figure("wavejit's share of the memory", start["bytes"] / 1e6, "MB", at_most=30)
    idle = readings(harness.run(trivial, "idle"))
    yield Figure("use of a core when idle, daemon included", 100 * idle["cores"], "%", at_most=1)
