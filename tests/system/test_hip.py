"""Runs each program in tests/system/hip."""

import re

import pytest

import hip_programs
from harness import ENGINES, SIMD_PATHS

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


def pytest_generate_tests(metafunc):
    names = hip_programs.names(metafunc.config.getoption("stack"))
    builds = [(name, level) for name in names for level in ("O0", "O3")]
    every = metafunc.config.getoption("every_program")
    if "program" in metafunc.fixturenames:
        quick = [(name, level) for name, level in builds if level != "O0" or name not in SLOW_AT_O0]
        metafunc.parametrize("program", builds if every else quick, ids="-".join)
    if "compared" in metafunc.fixturenames:
        sample = [(name, "O3") for name in SIMD_SAMPLE]
        metafunc.parametrize("compared", builds if every else sample, ids="-".join)


def check_program(hip, name, level, env):
    if not hip_programs.suits(name, hip.gpu):
        pytest.skip(f"{hip.gpu} lacks these instructions")
    command = hip_programs.build(name, hip.gpu, hip.stack, level)
    result = hip.run(*command, options=hip_programs.directive(name, "wavejit"), env=env).check()
    assert re.search(hip_programs.PASSED, result.stdout, re.MULTILINE), result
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
