"""A HIP program's statistics, and its use of the real compiler."""

import re
from pathlib import Path

import pytest


@pytest.fixture
def run(hip, tmp_path):
    """Runs kernels.hip with a cache of its own, and returns its result."""
    program = hip.build(Path(__file__).with_name("kernels.hip"), "-O3")

    def run_with(*options, kernel="hot", launches=3, **env):
        options = ["--cache-dir", tmp_path / "cache", *options]
        return hip.run(program, kernel, launches, options=options, env=env)

    return run_with


def figure(result, label):
    assert result.check().stdout == "right\n"
    return float(re.search(rf"^  {label} +([\d.]+)", result.stderr, re.MULTILINE)[1])


def test_statistics_name_the_hottest_kernels(run, tmp_path):
    result = run("--engine", "interpreter", "--stats")
    rows = re.findall(r"^ +([\d.]+) +0% +(\d+) +(\d+)  (.*)", result.stderr, re.MULTILINE)
    counts = {name: (int(launches), int(instructions)) for _, launches, instructions, name in rows}
    launches, instructions = counts["hot(unsigned int*, unsigned int)"]
    assert (launches, counts["cold"][0]) == (3, 1)
    # Each launch has 16 waves, with 5000 rounds of a few instructions.
    assert 3 <= instructions / (3 * 16 * 5000) <= 12
    times = [float(row[0]) for row in rows]
    assert times == sorted(times, reverse=True)
    assert figure(result, "interpreter") > 0
    assert figure(result, "compiled code") == figure(result, "units compiled") == 0
    assert not (tmp_path / "cache").exists()


def test_statistics_are_off_by_default(run):
    assert run().check().stderr == run(WAVEJIT_STATS="0").check().stderr == ""
