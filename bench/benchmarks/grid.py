"""what ten times the grid costs in time and in peak memory"""

from collections.abc import Iterator

import harness
from bench import Figure, program, readings

# The kernel counts resident pages in batches for each core.
MEMORY_RESOLUTION_MB = 0.5


def measure() -> Iterator[Figure]:
    for kernel in ("plain", "barriers", "scratch"):
        run = readings(harness.run(program("grid"), kernel, timeout=600))
        yield Figure(f"{kernel}: time", run["seconds10"] / run["seconds1"], "x", at_most=11)
        added = (run["bytes10"] - run["bytes1"]) / 1e6
        yield Figure(f"{kernel}: added memory", added, "MB", at_most=MEMORY_RESOLUTION_MB)
