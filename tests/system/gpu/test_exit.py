"""Exit handlers run while ROCr's threads are asleep, and the program ends as it chose to."""

import signal
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("exit.hip")


@pytest.mark.parametrize(
    ("how", "callbacks", "status"),
    [
        ("once", "1 of 1", 7),
        ("again", "2 of 2", 7),
        ("crash", "1 of 1", -signal.SIGSEGV),
        ("blocked", "0 of 1", 7),
        ("endless", "0 of 0", 7),
    ],
)
def test_exit_waits_for_callbacks_but_not_for_ever(hip, how, callbacks, status):
    result = hip.run(hip.build(SOURCE, "-O2"), how)
    assert result.stdout == callbacks + "\n", result
    assert result.returncode in (status, 128 - status), result
