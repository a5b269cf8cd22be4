"""two worker threads against one, while the program waits in hipDeviceSynchronize"""

from collections.abc import Iterator

import harness
from bench import Figure, program, readings

ROUNDS = 4


def measure() -> Iterator[Figure]:
    arithmetic = program("arithmetic")
    # Taking turns keeps a slow spell of the host from falling on one side alone.
    runs = [
        readings(harness.run(arithmetic, "hash", options=["--threads", threads]))
        for threads in (1, 2) * ROUNDS
    ]
    one, two = (min(runs[first::2], key=lambda run: run["seconds"]) for first in (0, 1))
    yield Figure("speed-up", one["seconds"] / two["seconds"], "x", at_least=1.8)
    waiting = 100 * two["waiter_seconds"] / two["seconds"]
    yield Figure("the waiting thread's use of a core", waiting, "%", at_most=10)
