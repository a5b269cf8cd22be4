"""The `wavejit` command of the wheel, which becomes the real one."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from wavejit import executable


def become_wavejit(arguments: Sequence[str]) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(executable(), ["wavejit", *arguments])


def main() -> NoReturn:
    become_wavejit(sys.argv[1:])


if __name__ == "__main__":
    main()
