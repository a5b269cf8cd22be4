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
}
COVERAGE_LIMIT = 1.3
COMPILED = "--engine", "jit"


def seconds(*options: str) -> dict[str, float]:
    """A finding fails the run, as the workloads are correct."""
    times = readings(on_wavejit(opencl_program(), options=options))
    del times["launch"]
    return times


def cost_of_coverage() -> dict[str, float]:
    """With the default engine, since code that is compiled before it has run keeps its probes."""
    before, covered = seconds(), seconds("--coverage", os.devnull)
    return ratios(covered, {name: min(time, before[name]) for name, time in seconds().items()})


def measure() -> Iterator[Figure]:
    before = seconds(*COMPILED)
    checked = {check: seconds(*COMPILED, "--check", check) for check in LIMITS}
    plain = {name: min(time, before[name]) for name, time in seconds(*COMPILED).items()}
    costs = {check: ratios(times, plain) for check, times in checked.items()}
    coverage = cost_of_coverage()
    save("checks", costs | {"coverage": coverage})
    for check, cost in costs.items():
        yield from mean_and_worst(check, cost, *LIMITS[check])
    yield from mean_and_worst("coverage", coverage, COVERAGE_LIMIT, None)
