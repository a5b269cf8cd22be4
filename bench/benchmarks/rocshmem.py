"""a rocSHMEM put of 16 MiB to a PE on another GPU, as a share of memcpy's speed"""

from collections.abc import Iterator

import harness
import rocshmem
from bench import PROGRAMS, Figure, readings


def measure() -> Iterator[Figure]:
    source = PROGRAMS / "symmetric_put.c"
    program = rocshmem.build_c(source, "host")
    sender, receiver = harness.run_ranks(2, program, options=["--gpus", 2])
    rates = readings(sender)
    receiver.check()
    memcpy = rates.pop("memcpy")
    yield Figure("memcpy", memcpy / 1e9, "GB/s")
    for origin, rate in rates.items():
        yield Figure(f"put {origin}", 100 * rate / memcpy, "%", at_least=50)
