"""hipMemcpy of 256 MiB, as a share of memcpy's speed"""

from collections.abc import Iterator

import harness
from bench import Figure, program, readings


def measure() -> Iterator[Figure]:
    rates = readings(harness.run(program("copies")))
    memcpy = rates.pop("memcpy")
    yield Figure("memcpy", memcpy / 1e9, "GB/s")
    for direction, rate in rates.items():
        yield Figure(direction, 100 * rate / memcpy, "%", at_least=70)
