"""What hardware has no room for is refused, and memory costs only what is used."""

from pathlib import Path

import pytest

import harness

SOURCE = Path(__file__).with_name("resources.hip")


def run(what, stack="host"):
    return harness.run(harness.build_hip(SOURCE, "-O2", stack=stack), what, stack=stack)


def test_a_workgroup_must_fit_the_registers():
    """llc gives gfx90a an occupancy of 2 waves a SIMD at 200 registers, and there are four."""
    result = run("registers")
    assert result.returncode != 0
    assert "cannot launch kernel use_registers(int*): a workgroup has 16 waves" in result.stderr
    assert "there is room for 8" in result.stderr


def test_scratch_needs_vram():
    result = run("much-scratch", "debian13")
    assert result.returncode != 0
    assert "cannot launch kernel void use_scratch<4000>(int*, int): there is no" in result.stderr
    assert "HSA_STATUS_ERROR_OUT_OF_RESOURCES" in result.stderr


def test_the_runtimes_reserve_of_scratch_serves_when_vram_is_full():
    run("little-scratch", "debian13").check()


def test_vram_that_is_touched_sparsely_takes_little_memory():
    run("sparse").check()


def kib_taken_by_zeros(stack, *options):
    """The program clears 64 MiB, and then checks that other stores are not lost."""
    program = harness.build_hip(SOURCE.with_name("blank.hip"), "-O2", stack=stack)
    return int(harness.run(program, options=options, stack=stack).check().stdout.split()[0])


@pytest.mark.parametrize("stack", ["host", "debian13"])
def test_zeros_in_fresh_vram_take_no_memory(stack):
    assert kib_taken_by_zeros(stack) < 4 << 10


def test_zeros_take_memory_without_rehearsals():
    assert kib_taken_by_zeros("host", "--disable", "rehearsals") >= 60 << 10


def test_zeros_past_the_end_of_fresh_vram_fault():
    result = harness.run(harness.build_hip(SOURCE.with_name("blank.hip"), "-O2"), "overrun")
    assert result.returncode != 0
    assert "memory fault in kernel clear(" in result.stderr, result
