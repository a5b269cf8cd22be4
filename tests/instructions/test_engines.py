"""The interpreter and compiled code must give the same bits, and the same faults."""

import pytest

from . import machine, programs

PROGRAMS = 12


@pytest.mark.parametrize("batch", range(3))
def test_random_programs(target, rng, batch):
    if len(machine.paths()) < 2:
        pytest.skip("there is only one way to run")
    rng.seed(rng.random() + batch)
    texts, launches = programs.random_launches(target, rng, PROGRAMS, short=batch == 2)
    outcomes = machine.run(target, launches)
    for text, outcome in zip(texts, outcomes, strict=True):
        if outcome.status not in ("done", "unmapped", "aperture"):
            pytest.fail(f"{text}\n{outcome.status}: {outcome.detail}", pytrace=False)
    assert sum(outcome.status == "done" for outcome in outcomes) >= PROGRAMS / 2
