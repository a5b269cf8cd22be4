"""Kernels whose waves race must give what the stated schedule gives, on every engine."""

import itertools
import time
from dataclasses import replace

import pytest

from .generators import collectives, racy
from .harness import machine
from .harness.targets import Target
from .models import in_step

KERNELS = 6
SHRINKING_SECONDS = 40
OTHER_TARGETS = (Target("gfx1030", 32), Target("gfx1100", 64), Target("gfx1201", 32))


def problem(kernel, wanted, outcome):
    if outcome.status != "done":
        return f"{outcome.status}: {outcome.detail}"
    got = outcome.memory[kernel.base]
    if got == wanted:
        return None
    wrong = [at for at in range(0, len(got), 4) if got[at : at + 4] != wanted[at : at + 4]]
    shown = (data[wrong[0] : wrong[0] + 4][::-1].hex() for data in (got, wanted))
    group, within = divmod(
        wrong[0] - racy.TABLE_BYTES, (len(got) - racy.TABLE_BYTES) // kernel.workgroups
    )
    where = f"{len(wrong)} dwords differ; in workgroup {group}, byte {within}"
    return "{} holds {}, not {}".format(where, *shown)


def failures(path, target, kernels):
    for kernel, launch in zip(kernels, racy.launches(target, kernels), strict=True):
        try:
            wanted = kernel.modelled(target)
        except in_step.Undecided:
            continue
        if found := problem(kernel, wanted, *machine.run_on(path, target, [launch])):
            yield kernel, found


def shrink(path, target, kernel, found):
    """Takes out statements for as long as the kernel still fails."""
    deadline, tried = time.monotonic() + SHRINKING_SECONDS, 0
    while time.monotonic() < deadline:
        trees = itertools.islice(racy.smaller(kernel.statements), tried, tried + 4)
        if not (kernels := [replace(kernel, statements=tree) for tree in trees]):
            break
        if failure := next(failures(path, target, kernels), None):
            kernel, found = failure
            tried += kernels.index(kernel)
        else:
            tried += len(kernels)
    return kernel, found


def check(target, cases):
    launches = racy.launches(target, [kernel for kernel, _ in cases])
    for path in machine.paths():
        outcomes = machine.run_on(path, target, launches)
        for (kernel, wanted), outcome in zip(cases, outcomes, strict=True):
            if found := problem(kernel, wanted, outcome):
                kernel, found = shrink(path, target, kernel, found)
                launch = f"{kernel.workgroups} workgroups of {kernel.shape} on {target}"
                pytest.fail(f"{kernel.text}\n\n{launch}, with {path}:\n{found}", pytrace=False)


def test_racy_kernels(target, rng):
    check(target, [racy.random_kernel(target, rng) for _ in range(KERNELS)])


def test_racy_lanes_of_one_wave(target, rng):
    check(target, [racy.random_kernel(target, rng, waves=1) for _ in range(KERNELS // 2)])


@pytest.mark.parametrize("other", OTHER_TARGETS, ids=str)
def test_sample_of_other_target(other, rng):
    rng.seed(f"{rng.random()}{other}")
    check(other, [racy.random_kernel(other, rng) for _ in range(KERNELS // 2)])


def test_collectives(target, rng):
    check(target, [collectives.random_kernel(kind, rng) for kind in collectives.SHAPES])


@pytest.mark.parametrize("kind", collectives.SHAPES, ids=lambda kind: kind.__name__)
def test_model_computes_collectives(target, kind, rng):
    kernel, wanted = collectives.random_kernel(kind, rng)
    size = racy.TABLE_BYTES + kernel.lds_bytes
    assert replace(kernel, workgroups=1).modelled(target)[:size] == wanted[:size]
