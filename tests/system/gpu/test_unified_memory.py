"""With XNACK, kernels reach all of the process, and nothing else."""

from pathlib import Path

import pytest

import harness

SOURCE = Path(__file__).with_name("unified_memory.hip")
XNACK = ("--gpu", "gfx90a:xnack+")


def run(how, *options, stack="debian13", target="gfx90a", env=None):
    program = harness.build_hip(SOURCE, "-O2", stack=stack, gpu=target)
    return harness.run(program, how, options=options, stack=stack, env=env)


@pytest.mark.parametrize("options", [(), ("--engine", "jit"), ("--check", "all")], ids=str)
def test_any_memory_serves(options):
    run("correct", *options, env={"HSA_XNACK": "1"}).check()


def test_a_program_that_needs_features_gets_them():
    run("correct", target="gfx90a:sramecc-:xnack+").check()


@pytest.mark.parametrize("how", ["null", "unmapped", "read-only", "truncated", "peer"])
def test_other_addresses_are_gpu_faults(how):
    result = run(how, *XNACK, "--gpus", "2")
    assert result.stdout.startswith("so far so good\n"), result
    assert "memory fault" in result.stderr and "in kernel add_up(" in result.stderr, result


@pytest.mark.parametrize("options", [(), ("--gpu", "gfx90a:xnack-")], ids=str)
def test_it_is_off_by_default(options):
    result = run("correct", *options, env={"HSA_XNACK": "1"} if options else None)
    assert "memory fault in kernel add_up(" in result.stderr, result


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gfx1100:xnack+", "gfx1100 cannot have xnack+"),
        ("gfx1030:sramecc+", "gfx1030 cannot have sramecc+"),
        ("gfx90a:xnack", "wrong feature"),
        ("gfx90a:xnack+:xnack-", "wrong feature"),
        ("gfx90a:", "wrong feature"),
        (":xnack+", "unknown GPU"),
    ],
)
def test_wrong_features_are_refused(name, cause):
    result = harness.execute([harness.WAVEJIT, "--gpu", name, "true"])
    assert result.returncode == 2 and cause in result.stderr, result
