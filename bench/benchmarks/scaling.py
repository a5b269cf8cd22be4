"""two worker threads against one, while the program waits in hipDeviceSynchronize"""

from collections.abc import Iterator

import harness
from bench import Figure, program, readings


def measure() -> Iterator[Figure]:
    arithmetic = program("arithmetic")
    one, two = (
        readings(harness.run(arithmetic, "hash", options=["--threads", threads]))
        for threads in (1, 2)
    )
    yield Figure("speed-up", one["seconds"] / two["seconds"], "x", at_least=1.8)
    waiting = 100 * two["waiter_seconds"] / two["seconds"]
    yield Figure("the waiting thread's use of a core", waiting, "%", at_most=10)
