"""Runs outside test programs from a folder that is not part of the project.

Each module in `suites` has STACKS, where the first is the default, and `cases(folder, stack)`,
which lists Case objects cheaply. A case builds what it needs when it runs.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    name: str
    run: Callable[[], str | None]  # Fails by raising, and may return a remark.
    not_applicable: str = ""  # Why it cannot exist here. It is then reported, and not counted.
