"""The `--load` option of the long suites."""

import argparse
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

import harness
import load
from daemon.rig import eventually


@pytest.mark.parametrize(
    ("words", "loops"),
    [("a", 0), ("a --load", 4), ("--load a", 4), ("--load 2 a", 2), ("a --load=7", 7)],
)
def test_the_option(words, loops):
    parser = argparse.ArgumentParser()
    parser.add_argument("suites", nargs="*")
    assert vars(load.parse_with_option(parser, words.split())) == {"suites": ["a"], "load": loops}


def test_loops_are_busy_and_end_with_their_block():
    with load.busy_loops(1) as (loop,):
        stat = Path(f"/proc/{loop}/stat")
        assert eventually(lambda: int(stat.read_text().split()[13]) >= 10)  # Ticks in user mode.
    assert not stat.exists()


def test_loops_end_with_a_run_that_is_killed():
    script = "import load\nwith load.busy_loops(2) as ids: print(*ids, flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=harness.CHECKOUT / "scripts",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as run:
        loops = [os.pidfd_open(int(word)) for word in run.stdout.readline().split()]
        run.kill()
    assert len(loops) == 2
    for loop in loops:
        assert select.select([loop], [], [], 60)[0]
        os.close(loop)
