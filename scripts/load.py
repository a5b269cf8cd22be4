"""Busy loops that compete for the cores, since some races show only on a busy machine."""

import argparse
import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence

DEFAULT_LOOPS = 4
# A loop watches its parent, so that it also ends with a run that is killed.
LOOP = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): sum(range(100000))"


def parse_with_option(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    """Adds `--load [N]` to a parser, and parses. Only a number after the option belongs to it."""
    parser.add_argument(
        "--load",
        type=int,
        nargs="?",
        default=0,
        metavar="N",
        help=f"keep N busy loops competing for the cores; {DEFAULT_LOOPS} if N is left out",
    )
    whole = [
        f"--load={DEFAULT_LOOPS}" if word == "--load" and not after.lstrip("-").isdigit() else word
        for word, after in zip(words, [*words[1:], ""], strict=False)
    ]
    arguments = parser.parse_intermixed_args(whole)
    if arguments.load is None or arguments.load < 0:
        parser.error("--load needs a number of loops that is 0 or more")
    return arguments


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[list[int]]:
    """Gives the loops' process ids."""
    command = [sys.executable, "-c", LOOP, str(os.getpid())]
    with contextlib.ExitStack() as loops:
        ids = []
        for _ in range(count):
            loop = loops.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            loops.callback(loop.kill)
            ids.append(loop.pid)
        yield ids
