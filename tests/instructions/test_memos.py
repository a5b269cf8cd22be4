"""A later process starts with the units of an earlier one, but only for the same GPU code."""

import re

import pytest

from harness import BUILD

from .generators import programs
from .harness import kernels, machine

WAVES = 2000


@pytest.fixture
def run(target, tmp_path):
    """Gives the outcomes of one process, and how many units it recalled."""
    path = {
        "WAVEJIT_ENGINE": "auto",
        "WAVEJIT_STATS": "1",
        "WAVEJIT_CACHE_DIR": str(tmp_path / "cache"),
        "WAVEJIT_COMPILER": str(BUILD / "libexec" / "wavejit-compiler"),
    }

    def run_process(*launches):
        messages = []
        outcomes = machine.run_on(path, target, launches, messages)
        return outcomes, int(re.search(r"recalled +(\d+)", "\n".join(messages))[1])

    return run_process


def store_after_a_branch(target, value, waves):
    """All of these have the same first block."""
    text = f"""
        s_branch .Lon
        s_nop 0
    .Lon:
        v_mov_b32 v1, {value}
        v_mov_b32 v2, 0
        global_store_dword v2, v1, s[0:1]"""
    shape = {"grid": (WAVES * target.lanes, 1, 1), "workgroup": (waves * target.lanes, 1, 1)}
    return kernels.launch(target, text, 1, **shape)


@pytest.mark.parametrize("waves", [1, 4])
def test_other_code_behind_the_same_block_is_not_recalled(target, run, waves):
    seven, nine = (store_after_a_branch(target, value, waves) for value in (7, 9))
    assert kernels.words(run(*[seven] * 10)[0][-1]) == [7]
    outcomes, recalled = run(seven, nine)
    assert recalled
    assert list(map(kernels.words, outcomes)) == [[7], [9]]
    for launch, value in ((nine, 9), (seven, 7)):
        assert kernels.words(*run(launch)[0]) == [value]


def test_recalled_units_agree_with_the_interpreter(target, run, rng):
    _, launches = programs.random_launches(target, rng, 6)
    launches = [launch for launch in launches for _ in range(100)]
    wanted = machine.run_on(machine.paths()[0], target, launches)
    assert run(*launches)[0] == wanted
    outcomes, recalled = run(*launches)
    assert recalled
    assert outcomes == wanted
