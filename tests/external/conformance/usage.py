"""Whose threads spend a process group's time, to tell a slow test from a slow emulator."""

import contextlib
import os
from collections import Counter
from pathlib import Path

TICKS = os.sysconf("SC_CLK_TCK")


def status(folder):
    """The name, process group and seconds of a process or a thread."""
    head, _, tail = (folder / "stat").read_text().rpartition(") ")
    fields = tail.split()
    return head.partition("(")[2], int(fields[2]), (int(fields[11]) + int(fields[12])) / TICKS


def seconds_by_owner(group):
    used = Counter()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):  # It has ended.
            _, its_group, total = status(process)
            if its_group == group:
                threads = map(status, (process / "task").iterdir())
                ours = sum(seconds for name, _, seconds in threads if name.startswith("wavejit"))
                used.update(wavejit=ours, program=total - ours)
    return used


def since(before, group):
    used = seconds_by_owner(group) - before
    return (
        f"the program's threads used {used['program']:.0f} s of a core, "
        f"and wavejit's {used['wavejit']:.0f} s"
    )
