"""--require-kernels tells a program that used the GPU from one that fell back to the CPU."""

import re
from pathlib import Path

import pytest

import harness

REQUIRE = ["--require-kernels"]
COMPLAINT = "no kernel of the program's was launched"


@pytest.fixture
def program(hip):
    return hip.build(Path(__file__).with_name("fallback.hip"), "-O2")


@pytest.mark.parametrize("sdma", ["0", "1"])
def test_the_runtimes_kernels_do_not_count(hip, program, sdma):
    result = hip.run(program, options=[*REQUIRE, "--stats"], env={"HSA_ENABLE_SDMA": sdma})
    assert re.search(r"launches +[1-9]", result.stderr)
    assert (result.returncode, COMPLAINT in result.stderr) == (1, True)


def test_one_kernel_in_any_process_is_enough(hip, program):
    result = hip.run("sh", "-c", '"$0" own; "$0"', program, options=REQUIRE)
    assert (result.returncode, COMPLAINT in result.stderr) == (0, False)


@pytest.mark.parametrize(("own", "status"), [(0, 1), (7, 7)])
def test_a_program_that_never_opens_a_gpu(own, status):
    result = harness.run("sh", "-c", f"exit {own}", options=REQUIRE)
    assert (result.returncode, COMPLAINT in result.stderr) == (status, True)


@pytest.mark.parametrize("inner", [[], REQUIRE, ["--check", "memory"]], ids=str)
def test_a_kernel_under_an_inner_run_counts(hip, program, inner):
    hip.run(harness.WAVEJIT, *inner, "--", program, "own", options=REQUIRE).check()


def test_an_inner_run_needs_a_kernel_of_its_own(hip, program):
    script = '"$0" own && "$1" --require-kernels -- "$0"; echo $?'
    result = hip.run("sh", "-c", script, program, harness.WAVEJIT, options=REQUIRE)
    assert result.check().stdout == "1\n"


def test_the_variable_is_asked_of_one_run(hip, program):
    env = {"WAVEJIT_REQUIRE_KERNELS": "1"}
    assert COMPLAINT in hip.run(program, env=env).stderr
    hip.run("sh", "-c", '"$0" own && "$1" -- true', program, harness.WAVEJIT, env=env).check()
