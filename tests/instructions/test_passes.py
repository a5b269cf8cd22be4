"""Each optional pass can be switched off, and together they keep host code as short as it was."""

import json
import random
import re
from pathlib import Path

import pytest

import harness

from .generators import collectives, racy
from .harness import kernels, machine
from .harness.targets import Target

GFX90A = Target("gfx90a")
COUNTS = Path(__file__).with_name("host_instructions.json")
LEEWAY = 0.03  # For releases of LLVM within one major version.
TABLE = (harness.CHECKOUT / "src" / "protocol" / "setting_table.h").read_text()
PASSES = [name.lower().replace("_", "-") for name in re.findall(r"WJ_PASS_(\w+) =", TABLE)]
TESTED_ELSEWHERE = {"twins", "rehearsals"}


def compile_and_check(kinds, folder, **settings):
    cases = [collectives.random_kernel(kind, random.Random(7)) for kind in kinds]
    launches = racy.launches(GFX90A, [kernel for kernel, _ in cases])
    folder.mkdir()
    path = machine.dumping_path(folder) | {"WAVEJIT_SIMD": "avx2"} | settings
    for (kernel, wanted), outcome in zip(
        cases, machine.run_on(path, GFX90A, launches), strict=True
    ):
        assert outcome.memory.get(kernel.base) == wanted, outcome
    return {path.name for path in folder.glob("*.wave")}


def units_of_all(folder, **settings):
    """With a kernel whose stride is not known until it runs."""
    text = """s_load_dword s9, s[0:1], 0
        s_waitcnt 0
        s_add_u32 s9, s9, 32
        v_mul_lo_u32 v2, v0, s9
        s_sleep 0
        global_store_dword v2, v0, s[0:1]"""
    path = machine.dumping_path(folder) | settings
    words = kernels.words(*machine.run_on(path, GFX90A, [kernels.launch(GFX90A, text, 512)]))
    assert words[::8] == list(range(64))
    strided = {path.name for path in folder.glob("*.wave")}
    return strided | compile_and_check(collectives.SHAPES, folder / "units", **settings)


@pytest.fixture(scope="module")
def usual_units(tmp_path_factory):
    return units_of_all(tmp_path_factory.mktemp("usual"))


@pytest.mark.parametrize("name", sorted(set(PASSES) - TESTED_ELSEWHERE))
def test_a_switch_changes_the_code_and_not_the_results(name, usual_units, tmp_path):
    assert units_of_all(tmp_path, WAVEJIT_DISABLE=name) != usual_units


@pytest.mark.parametrize("kind", collectives.SHAPES, ids=lambda kind: kind.__name__)
def test_host_instruction_counts(kind, tmp_path):
    """A change that is meant has its new count put in host_instructions.json."""
    compile_and_check([kind], tmp_path / "units")
    listings = "".join(path.read_text() for path in tmp_path.glob("units/*.s"))
    count = len(re.findall(r"^\t[a-z{]", listings, re.MULTILINE))
    assert count == pytest.approx(json.loads(COUNTS.read_text())[kind.__name__], rel=LEEWAY)
