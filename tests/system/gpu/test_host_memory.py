"""Host memory that has gone is a GPU fault. ROCm 5.2 pins by an alias, and later ones by SVM."""

from pathlib import Path

import pytest

import harness

SOURCE = Path(__file__).with_name("host_memory.hip")
pytestmark = pytest.mark.parametrize("stack", ["host", "debian13"])


def run(stack, how, *options):
    program = harness.build_hip(SOURCE, "-O2", stack=stack)
    return harness.run(program, how, options=options, stack=stack)


@pytest.mark.parametrize(
    "how", ["copied", "freed", "reused", "unmapped", "moved", "protected", "crowded"]
)
def test_a_kernel_faults_on_memory_that_has_gone(stack, how):
    result = run(stack, how)
    assert "memory fault in kernel scribble(int*)\n  write to address" in result.stderr, result
    assert "wave 0, lane 0" in result.stderr
    assert result.stdout.startswith("bystander 0\n")
    assert "own handler" not in result.stdout


@pytest.mark.parametrize(
    "options", [("--engine", "interpreter"), ("--engine", "jit"), ("--check", "memory")]
)
def test_a_running_kernel_faults_when_its_memory_goes(stack, options):
    result = run(stack, "running", *options)
    assert result.returncode != 0
    assert "memory fault" in result.stderr, result
    assert "in kernel keep_scribbling(" in result.stderr, result
    assert "own handler" not in result.stdout


def test_a_waiting_kernel_faults_on_memory_that_was_reused_meanwhile(stack):
    result = run(stack, "waiting")
    assert "memory fault in kernel scribble_when_told(" in result.stderr, result
    assert result.stdout.startswith("bystander 0\n")


def test_correct_uses_and_the_programs_own_handler_work(stack):
    result = run(stack, "correct").check()
    assert result.stdout.count("own handler") == 2
    assert "wavejit" not in result.stderr


def test_no_more_can_be_pinned_than_the_host_has(stack):
    assert "more pinned or managed memory than the host" in run(stack, "greedy").check().stderr
