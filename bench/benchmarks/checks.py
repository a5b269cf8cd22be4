"""the OpenCL workloads' time under each check, against the unchecked compiled run"""

from collections.abc import Iterator
from statistics import geometric_mean

from bench import Figure, readings, save
from bench.platforms import on_wavejit, opencl_program

LIMITS = {"memory": 2, "waitcnt": 2, "init": 4, "race": 10}


def seconds(*options: str) -> dict[str, float]:
    """A finding fails the run, as the workloads are correct."""
    times = readings(on_wavejit(opencl_program(), options=["--engine", "jit", *options]))
    del times["launch"]
    return times


def measure() -> Iterator[Figure]:
    before = seconds()
    checked = {check: seconds("--check", check) for check in LIMITS}
    plain = {name: min(time, before[name]) for name, time in seconds().items()}
    costs = {
        check: {name: times[name] / plain[name] for name in plain}
        for check, times in checked.items()
    }
    save("checks", costs)
    for check, cost in costs.items():
        worst = max(cost, key=cost.__getitem__)
        mean = geometric_mean(cost.values())
        yield Figure(f"{check}: geometric mean", mean, "x", at_most=LIMITS[check])
        yield Figure(f"{check}: at worst ({worst})", cost[worst], "x")
