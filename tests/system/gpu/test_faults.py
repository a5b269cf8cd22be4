"""A kernel's fault is reported with its place, and ends the program."""

import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("faults.hip")
PLACE = "workgroup (2, 1, 0), wave 1"
pytestmark = pytest.mark.usefixtures("each_engine")


def commit(hip, fault):
    """Returns the failed run, and the bad address that the program chose."""
    result = hip.run(hip.build(SOURCE, "-O2"), fault)
    assert result.returncode != 0, result
    assert "survived" not in result.stdout
    assert result.stderr.count("wavejit: ") == 1, result
    assert PLACE in result.stderr, result
    return result, re.search(r"address (0x\w+)", result.stdout)[1]


def test_the_correct_twin_is_silent(hip):
    result = hip.run(hip.build(SOURCE, "-O2"), "none").check()
    assert "survived" in result.stdout
    assert "wavejit" not in result.stderr


@pytest.mark.parametrize("fault", ["wild", "null", "freed", "host", "aperture"])
def test_a_bad_store_names_its_place(hip, fault):
    result, address = commit(hip, fault)
    assert "memory fault in kernel void store_through<int>(int*, int*)" in result.stderr
    assert f"write to address {address}," in result.stderr
    assert re.search(r"instruction at 0x\w+: (global|flat)_store", result.stderr)
    assert f"{PLACE}, lane 5" in result.stderr


def test_host_memory_is_untouched_and_the_runtime_hears(hip):
    result, _ = commit(hip, "host")
    assert "host word 0" in result.stdout
    assert "Memory access fault by GPU" in result.stderr


def test_a_bad_load(hip):
    result, address = commit(hip, "load")
    assert "memory fault in kernel load_through(int*, int*)" in result.stderr
    assert f"read from address {address}," in result.stderr


def test_a_bad_jump(hip):
    result, address = commit(hip, "jump")
    assert "memory fault in kernel call_through(" in result.stderr
    assert f"jump to address {address}," in result.stderr


def test_a_failed_assert(hip):
    result, _ = commit(hip, "assert")
    assert "in kernel check_positive\n" in result.stderr
    assert "value > 0" in result.stdout + result.stderr


def test_a_trap(hip):
    result, _ = commit(hip, "trap")
    assert re.search(r"trap .*in kernel give_up\(bool\)", result.stderr)
    assert "s_trap 2" in result.stderr


def test_an_illegal_instruction(hip):
    result, _ = commit(hip, "illegal")
    assert "illegal instruction in kernel run_nonsense(bool)" in result.stderr
