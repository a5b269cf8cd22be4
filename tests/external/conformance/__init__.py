"""The long suites.

Each module in `suites` has a docstring, STACKS, where the first is the default, and
`cases(stack, seed)`, which installs and builds what it needs, and lists Case objects.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    name: str  # It must say all that the seed chose, since a resumed run goes by it.
    run: Callable[[float], None]  # Takes its time limit in seconds, and fails by raising.
    seconds: float = 300


@dataclass(frozen=True)
class Outcome:
    name: str
    verdict: str  # passed, failed, timeout, skipped, or known when known_failures.txt has it.
    seconds: float = 0
    detail: str = ""
    launched: bool = False  # A kernel other than the runtime's own copies and fills.
