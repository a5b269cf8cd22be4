"""the OpenCL workloads' time under each check and with coverage, against an unchecked run"""

import os
from collections.abc import Iterator

from bench import Figure, readings, save
from bench.comparison import mean_and_worst, ratios
from bench.platforms import on_wavejit, opencl_program

# For the geometric mean, and for the worst workload.
LIMITS = {
    "memory": (2, None),
    "waitcnt": (2, None),
    "hazard": (2, None),
    "init": (4, None),
    "race": (5, 15),
    "coverage": (1.3, None),
}


def seconds(*options: str) -> dict[str, float]:
    """A finding fails the run, as the workloads are correct."""
    times = readings(on_wavejit(opencl_program(), options=["--engine", "jit", *options]))
    del times["launch"]
    return times


def options_for(check: str) -> list[str]:
    return ["--coverage", os.devnull] if check == "coverage" else ["--check", check]


def measure() -> Iterator[Figure]:
    before = seconds()
    checked = {check: seconds(*options_for(check)) for check in LIMITS}
    plain = {name: min(time, before[name]) for name, time in seconds().items()}
    costs = {check: ratios(times, plain) for check, times in checked.items()}
    save("checks", costs)
    for check, cost in costs.items():
        yield from mean_and_worst(check, cost, *LIMITS[check])
