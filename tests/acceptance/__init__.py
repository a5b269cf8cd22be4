"""Runs outside test programs from a folder that is not part of the project.

Each module in `suites` has STACKS, where the first is the default, and `cases(folder, stack)`,
which lists Case objects cheaply. A case builds what it needs when it runs.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    name: str
    run: Callable[[], None]  # Fails by raising.


class SkippedError(Exception):
    """The outside program skipped the case, which therefore has not passed."""
