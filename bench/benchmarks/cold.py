"""the longer OpenCL workloads' first launch, over their warm time"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median

import harness
from bench import RESULTS, Figure, readings, save
from bench.platforms import on_wavejit, opencl_program

SHORTEST_SECONDS = 5e-3
PROCESSES = 3
LIMITS = {"empty": 3, "full": 1.3}


def seconds(program: Path, cache: str, *arguments: harness.Argument) -> dict[str, float]:
    return readings(on_wavejit(program, *arguments, options=["--cache-dir", cache]))


def times_of(program: Path, name: str, full: str) -> dict[str, float]:
    """A workload has processes of its own, so that no other leaves it code, or work to do."""
    times: dict[str, list[float]] = {"empty": [], "full": [], "warm": []}
    for _ in range(PROCESSES):
        with tempfile.TemporaryDirectory(dir=RESULTS) as empty:
            times["empty"].append(seconds(program, empty, "-r", 1, name)[name])
        cached = seconds(program, full, "-f", name)
        times["full"].append(cached[f"{name} first"])
        times["warm"].append(cached[name])
    return {way: median(each) for way, each in times.items()}


def measure() -> Iterator[Figure]:
    program = opencl_program()
    with tempfile.TemporaryDirectory(dir=RESULTS) as full:
        seconds(program, full)  # Fills the cache.
        chosen = [name for name, warm in seconds(program, full).items() if warm >= SHORTEST_SECONDS]
        times = {name: times_of(program, name, full) for name in chosen}
    # One slow run may have let a short workload in.
    times = {name: each for name, each in times.items() if each["warm"] >= SHORTEST_SECONDS}
    if not times:
        raise harness.CommandError(f"no workload takes {SHORTEST_SECONDS} s on this host")
    save("cold", {"seconds": times})
    for cache, limit in LIMITS.items():
        cost = {name: each[cache] / each["warm"] for name, each in times.items()}
        worst = max(cost, key=cost.__getitem__)
        mean = geometric_mean(cost.values())
        yield Figure(f"{cache} cache: geometric mean of {len(cost)}", mean, "x", at_most=limit)
        yield Figure(f"{cache} cache: at worst ({worst})", cost[worst], "x")
