"""The CUDA back end, with a stand-in for NVIDIA's driver. `./dev card` tests it on a card."""

import re
import shutil
from pathlib import Path

import pytest

import harness
import hip_programs

FOLDER = Path(__file__).parent
CUDA = ["--backend", "cuda"]
# The stand-in has the host's memory for its own, and this one would fill it.
PROGRAMS = [
    name
    for name in hip_programs.names("host")
    if name != "vram_limits" and hip_programs.suits(name, harness.DEFAULT_GPU)
]
UNTRANSLATED = {
    "cooperative_launch": "it uses global wave sync",
    "device_malloc": "it calls through a pointer",
    "indirect_calls": "it calls through a pointer",
    "recursion": "it calls through a pointer",
    "textures": "it has an image instruction",
}
TRANSLATED = "NVIDIA's driver cannot compile it"


@pytest.fixture
def driver(tmp_path):
    library = harness.build_host(FOLDER / "mock_driver.c", "-shared", "-fPIC", "-O1")
    (tmp_path / "libcuda.so.1").symlink_to(library)
    return {"LD_LIBRARY_PATH": str(tmp_path)}


@pytest.fixture
def mishaps():
    return harness.build_hip(FOLDER / "mishaps.hip", "-O2")


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ("no card", "finds no card"),
        ("old card", "compute capability 6.1"),
        ("old driver", "has CUDA 10.2"),
    ],
)
def test_an_unusable_card_gets_one_line(driver, flaw, cause):
    result = harness.run("echo", "started", options=CUDA, env=driver | {"MOCK_CUDA": flaw})
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_a_driver_that_does_not_load_gets_one_line(tmp_path):
    (tmp_path / "libcuda.so.1").write_text("no library")
    result = harness.run("true", options=CUDA, env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "driver is not installed" in result.stderr


def test_the_driver_is_loaded_only_on_request(driver, mishaps):
    env = driver | {"LD_DEBUG": "files"}
    assert "libcuda" not in harness.run(mishaps, env=env).check().stderr
    assert "libcuda" in harness.run(mishaps, options=CUDA, env=env).check().stderr


def test_the_doctor_names_the_card(driver):
    assert "Mock Card" in harness.execute([harness.WAVEJIT, "doctor"], env=driver).stdout


def test_a_full_card_is_an_error_that_the_program_survives(driver, mishaps):
    result = harness.run(mishaps, "full", options=CUDA, env=driver | {"MOCK_CUDA": "small card"})
    assert "hipErrorOutOfMemory, and then 42\n" in result.check().stdout


def test_vram_outlasts_the_driver(driver, mishaps):
    assert "at exit: 42\n" in harness.run(mishaps, "exit", options=CUDA, env=driver).check().stdout


def test_checked_kernels_keep_to_the_cpu(driver, mishaps):
    result = harness.run(mishaps, options=[*CUDA, "--stats", "--check", "all"], env=driver).check()
    assert "1 on the CPU, because it is checked or profiled: compute" in result.stderr


def test_a_tail_call_through_a_pointer_keeps_to_the_cpu(driver, mishaps):
    result = harness.run(mishaps, "tail", options=[*CUDA, "--stats"], env=driver).check()
    assert "then 42\n" in result.stdout
    assert "it calls through a pointer: call_at_the_tail" in result.stderr


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_is_translated_and_its_memory_moves(driver, tmp_path, name):
    options = [*CUDA, "--stats", "--dump", tmp_path]
    options += hip_programs.directive(name, "wavejit")
    command = hip_programs.build(name, harness.DEFAULT_GPU, "host", "-O3")
    result = harness.run(*command, options=options, env=driver).check()
    assert re.search(hip_programs.PASSED, result.stdout, re.MULTILINE), result
    reasons = set(re.findall("on the CPU, because ([^:]*)", result.stderr))
    assert reasons - {UNTRANSLATED.get(name), "CUDA cannot be used after fork"} == {TRANSLATED}
    modules = list(tmp_path.glob("*.ptx"))
    assert modules
    for module in modules if shutil.which("ptxas") else []:
        command = ["ptxas", "--compile-only", "-O0", "-arch", "sm_90", module, "-o", "/dev/null"]
        harness.execute(command, timeout=600).check()


@pytest.mark.parametrize(("name", "through_pointers"), [("in_step", 0), ("indirect_calls", 2)])
def test_a_spilled_address_is_told_from_a_spilled_pointer(driver, name, through_pointers):
    command = hip_programs.build(name, harness.DEFAULT_GPU, "host", "-O0")
    result = harness.run(*command, options=[*CUDA, "--stats"], env=driver).check()
    assert TRANSLATED in result.stderr
    assert result.stderr.count("it calls through a pointer") == through_pointers
