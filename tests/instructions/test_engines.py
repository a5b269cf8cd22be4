"""The interpreter and compiled code must give the same bits, and the same faults."""

import pytest

from harness import BUILD, build_native

from .generators import programs
from .harness import machine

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


def test_random_programs_under_asserts(target, rng):
    """The sanitizers' build validates the IR after each pass."""
    runner = build_native(machine.RUNNER.name, "address") / machine.RUNNER.relative_to(BUILD)
    _, launches = programs.random_launches(target, rng, PROGRAMS // 2)
    outcomes = machine.run_on(machine.paths()[-1], target, launches, runner=runner)
    assert [outcome.detail for outcome in outcomes if outcome.status == "crashed"] == []
    assert outcomes == machine.run_on(machine.paths()[0], target, launches)
