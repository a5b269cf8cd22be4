"""wavejit disasm, on code objects alone and embedded."""

import random
import re

import pytest

import harness
from bundles import KINDS, compressed
from isa import objdump

CODE = "s_mov_b32 s1, 0x1234\nv_cmp_eq_u32 {mask}, v1, v2\n.long 0xffffffff\ns_endpgm"
GROUPS = harness.TARGETS.groups
MACHINES = [
    *((target, 64) for target in GROUPS["gfx9"] + GROUPS["gfx10"]),
    *((target, 32) for target in GROUPS["gfx10+"]),
]


def code_object(folder, target, wave_size=64):
    code = CODE.format(mask="vcc" if wave_size == 64 else "vcc_lo")
    text = "".join(objdump.kernel(target, wave_size, name, code) for name in ("one", "two"))
    linked = folder / f"{target}.hsaco"
    assembled = objdump.assemble(target, wave_size, text, linked.with_suffix(".o"))
    harness.execute(["ld.lld-22", "-shared", assembled, "-o", linked]).check()
    return linked


def disasm(*arguments):
    return harness.execute([harness.WAVEJIT, "disasm", *arguments])


def targets_in(result):
    return re.findall(r"^// Code object for (\w+)", result.stdout, re.MULTILINE)


@pytest.fixture(scope="module")
def three_objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    paths = [code_object(folder, target) for target in ("gfx90a", "gfx900", "gfx942")]
    return b"odd".join(path.read_bytes() for path in paths)


@pytest.mark.parametrize(("target", "wave_size"), MACHINES)
def test_a_code_object_reads_as_in_llvm_objdump(tmp_path, target, wave_size):
    path = code_object(tmp_path, target, wave_size)
    verdicts = list(objdump.differences(target, wave_size, path))
    assert len(verdicts) >= 8 and not any(verdicts), verdicts
    result = disasm(path).check()
    assert targets_in(result) == [target]
    assert re.findall(r"^\w{16} <(\w+)>:$", result.stdout, re.MULTILINE) == ["one", "two"]


def test_a_hip_program(hip):
    result = disasm(hip.build(harness.CHECKOUT / "examples" / "matmul.hip", "-O3")).check()
    assert targets_in(result) == [hip.gpu]
    assert "s_endpgm" in result.stdout and ".long" not in result.stdout


@pytest.mark.parametrize(("version", "method"), KINDS)
def test_compressed_bundles_among_plain_ones(tmp_path, three_objects, version, method):
    bundle = compressed(three_objects, version, method)
    path = tmp_path / "library"
    path.write_bytes(b"CCOB is a word too" + bundle + three_objects + bundle)
    assert targets_in(disasm(path).check()) == ["gfx90a", "gfx942"] * 3
    assert targets_in(disasm("--gpu", "mi300x", path).check()) == ["gfx942"] * 3


@pytest.mark.parametrize(("version", "method"), KINDS)
def test_a_bundle_that_is_cut_short_is_named(tmp_path, three_objects, version, method):
    bundle = compressed(three_objects, version, method)
    for length in (8, 19, 40, len(bundle) - 1):
        (tmp_path / "cut").write_bytes(bundle[:length])
        result = disasm(tmp_path / "cut")
        assert (result.returncode, "bundle is damaged" in result.stderr) == (1, True), result


def test_errors_name_their_cause(tmp_path, three_objects):
    files = {
        "empty": b"",
        "objects": three_objects,
        "short": three_objects[:200],
    }
    for name, contents in files.items():
        (tmp_path / name).write_bytes(contents)
    for arguments, status, message in [
        ([], 2, "the usage is"),
        (["--gpu", "gfx2", tmp_path / "objects"], 2, "unknown GPU 'gfx2'"),
        (["--gpu=gfx1100", tmp_path / "objects"], 1, "none for gfx1100"),
        ([tmp_path / "missing"], 1, "No such file"),
        ([tmp_path], 1, "Is a directory"),
        ([tmp_path / "empty"], 1, "no AMD GPU code"),
        ([tmp_path / "short"], 1, "cut short"),
    ]:
        result = disasm(*arguments)
        assert (result.returncode, message in result.stderr) == (status, True), result


def test_damaged_code_objects_are_read_safely(tmp_path):
    tool = harness.build_native("isa_distinct", "address") / "tests" / "isa" / "isa_distinct"
    whole = code_object(tmp_path, "gfx1030").read_bytes()
    chance = random.Random(5)
    copies = [bytearray(whole) for _ in range(500)]
    for copy in copies:
        for _ in range(40):
            copy[chance.randrange(len(copy))] = chance.choice((0, 1, 2, 0x40, 0xFF))
    path = tmp_path / "damaged"
    path.write_bytes(compressed(b"".join(copies), 3, 0))
    result = harness.execute([tool, tmp_path, path])
    assert set(result.stderr.splitlines()) == {f"wavejit: {path}: a code object is cut short"}
    assert (tmp_path / "gfx1030-64.bin").stat().st_size > 100
