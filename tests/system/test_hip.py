"""Runs each program in tests/system/hip. docs/testing.md describes how to add one."""

import re
from pathlib import Path

import pytest

from harness import ENGINES, SIMD_PATHS

FOLDER = Path(__file__).parent / "hip"
PROGRAMS = sorted(source.stem for source in FOLDER.glob("*.hip"))
SIMD_SAMPLE = [
    "atomics",
    "conversions",
    "divergent_loops",
    "division",
    "double_arithmetic",
    "float_arithmetic",
    "half_arithmetic",
    "int64",
    "lane_builtins",
    "libm_float",
    "narrow_integers",
    "scratch",
    "sparse_gather",
    "switches",
    "tiled_matmul",
    "whole_accesses",
]
# Without optimisation these take ten seconds or more to build, so they wait for --every-program.
SLOW_AT_O0 = {
    "grid_shapes",
    "half_arithmetic",
    "module_loading",
    "recursion",
    "register_indexing",
    "register_pressure",
    "some_ids",
    "vector_types",
}


def directive(name, key):
    """The words of the program's `// KEY: ...` line."""
    line = re.search(rf"^// {key}: (.*)", (FOLDER / f"{name}.hip").read_text(), re.MULTILINE)
    return line[1].split() if line else []


def pytest_generate_tests(metafunc):
    """Some programs make calls that only newer stacks have."""
    stack = metafunc.config.getoption("stack")
    names = [name for name in PROGRAMS if stack in (directive(name, "stacks") or [stack])]
    builds = [(name, level) for name in names for level in ("O0", "O3")]
    every = metafunc.config.getoption("every_program")
    if "program" in metafunc.fixturenames:
        quick = [(name, level) for name, level in builds if level != "O0" or name not in SLOW_AT_O0]
        metafunc.parametrize("program", builds if every else quick, ids="-".join)
    if "compared" in metafunc.fixturenames:
        sample = [(name, "O3") for name in SIMD_SAMPLE]
        metafunc.parametrize("compared", builds if every else sample, ids="-".join)


def check_program(hip, name, level, env):
    targets = directive(name, "targets")
    if targets and hip.gpu not in targets:
        pytest.skip(f"{hip.gpu} lacks these instructions")
    # Debian's HIP 5 has hipRTC inside the HIP library.
    libraries = ["-lhiprtc"] if name == "hiprtc" and hip.stack == "rocm7" else []
    program = hip.build(FOLDER / f"{name}.hip", level, *libraries)
    # HIP 7 refuses a partial workgroup unless the kernel was built to allow one.
    flags = [level, "--genco", *(["-fno-offload-uniform-block"] if hip.stack == "rocm7" else [])]
    modules = [hip.build(path, *flags) for path in FOLDER.glob(f"modules/{name}.hip")]
    result = hip.run(program, *modules, options=directive(name, "wavejit"), env=env).check()
    assert re.search(r"^[1-9]\d* checks, 0 failures$", result.stdout, re.MULTILINE), result
    return re.search(r"^digest \w+$", result.stdout, re.MULTILINE)[0]


@pytest.mark.parametrize("sdma", ["0", "1"], ids="sdma{}".format)
def test_program(hip, program, sdma):
    name, level = program
    check_program(hip, name, f"-{level}", {"HSA_ENABLE_SDMA": sdma})


def test_engines_agree(hip, compared):
    name, level = compared
    interpreted, *compiled = (
        check_program(hip, name, f"-{level}", env) for env in ENGINES.values()
    )
    assert compiled == [interpreted] * len(compiled)


@pytest.mark.parametrize("path", SIMD_PATHS)
@pytest.mark.parametrize("name", SIMD_SAMPLE)
def test_simd_path(hip, name, path):
    check_program(hip, name, "-O3", {"WAVEJIT_SIMD": path})
