"""What `./dev bench apps` runs, each as `python3 -m bench.apps.NAME cpu|gpu ROUNDS`.

Every round does the same work from the same state. A run prints one JSON object: `seconds` has the
time of each round for each kind of work, and `result` is what the last round computed.
"""

import json
import sys
import time
from collections.abc import Callable, Mapping, Sequence


def arguments() -> tuple[bool, int]:
    """Whether to use the GPU, and the number of rounds."""
    return {"cpu": False, "gpu": True}[sys.argv[1]], int(sys.argv[2])


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def report(seconds: Mapping[str, Sequence[float]], result: object) -> None:
    print(json.dumps({"seconds": seconds, "result": result}))
