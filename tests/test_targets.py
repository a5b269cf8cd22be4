"""src/target/targets.toml is checked, its copies are current, and no other source names a chip."""

import re

import pytest

from harness import CHECKOUT, TARGETS, execute
from target_table import SOURCE, TargetError, Targets
from write_copies import copies

CHIP = r"gfx\d{1,2}[0-9a-f]{2}|mi\d{3}"
FAMILY = r"gfx\d|[cr]dna|\bgcn\d"
# They give opcodes, bits, register numbers and wait states for each family or group.
ENCODING_TABLES = (
    "src/isa/*.toml",
    "src/isa/renames.txt",
    "src/isa/instructions/*.txt",
    "src/isa/image_layouts.c",
    "src/isa/print_fields.c",
    "src/ir/lift/families/hardware_registers.c",
    "src/gpu/*_layouts.c",
    "src/check/hazard/rules.c",
)
ONE_MORE = """
[targets.gfx{number}]
family = "rdna3"
elf_machine = {number}
block_versions = [[11, 0, 1], [6, 0, 1], [4, 3, 1]]
oldest_stack = "rocm7"
[targets.gfx{number}.device]
marketing_name = "Card {number}"
gpu_id = {number}
unique_id = {number}
device_id = {number}
"""
SIZES = """external_revision firmware_version sdma_firmware_version compute_units shader_engines
           l2_kib vram_mib vram_width vram_clock_mhz shader_clock_mhz"""


def record(number):
    return ONE_MORE.format(number=number) + "".join(f"{key} = 1\n" for key in SIZES.split())


def forbidden_names(path, text):
    """Comments may name what they like."""
    comment = r"//.*|/\*(?s:.*?)\*/" if path.suffix in (".c", ".h", ".cpp") else r"(?<!\S)#.*"
    code = re.sub(rf'("[^"\n]*")|{comment}', r"\1", text)
    is_table = any(path.match(pattern) for pattern in ENCODING_TABLES)
    return re.findall(CHIP if is_table else f"{CHIP}|{FAMILY}", code, re.IGNORECASE)


def test_only_the_table_names_a_chip():
    paths = [path for top in ("src", "scripts") for path in (CHECKOUT / top).rglob("*")]
    sources = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
    found = {path: forbidden_names(path, path.read_text()) for path in sources}
    assert [path for path, names in found.items() if names] == [SOURCE]


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("src/a.c", "if (target == WJ_GFX90A) // As on gfx908.", ["GFX90A"]),
        ("src/a.c", 'puts("//gfx1100"); /* gfx908 */', ["gfx1100"]),
        ("src/a.c", "bool rdna = in(WJ_GROUP_GFX9);", ["rdna", "GFX9"]),
        ("src/isa/forms.toml", "gfx9.a = 1\ngfx942.b = 2 # gfx950", ["gfx942"]),
    ],
)
def test_a_name_is_noticed(name, text, found):
    assert forbidden_names(CHECKOUT / name, text) == found


def test_the_copies_are_current():
    for path, text in copies(TARGETS):
        assert path.read_text() == text, "run python3 src/target/write_copies.py"


def test_a_chip_of_a_known_family_is_one_record():
    table = Targets(SOURCE.read_text() + "".join(map(record, range(1180, 1190))))
    chip = table.chips["gfx1189"]
    assert (chip.version, chip.flags) == (110809, table.chips["gfx1100"].flags)
    groups = {name for name, members in table.groups.items() if chip.name in members}
    assert groups == {"all", "rdna3", "gfx11", "gfx10+", "gfx11+"}


def test_a_variant_goes_by_the_name_of_the_family_that_it_is_like():
    groups = {name for name, members in TARGETS.groups.items() if "gfx1151" in members}
    assert groups == {"all", "rdna3", "rdna3_5", "rdna3_5+", "gfx11", "gfx10+", "gfx11+"}
    assert "gfx1100" not in TARGETS.groups["rdna3_5"]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"rdna3"', '"rdna9"', "unknown family rdna9"),
        ('"rocm7"', '"rocm0"', "unknown stack rocm0"),
        ("gfx1189", "navi", "not the name of a target"),
        ("family =", 'has = "wings"\nfamily =', "unknown flag wings"),
        ("family =", 'has = "wave32"\nfamily =', "naming wave32 changes nothing"),
        ("family =", 'lacks = "agprs"\nfamily =', "naming agprs changes nothing"),
        ("family =", "lds_grain = 1\nfamily =", "unknown key lds_grain"),
        ("family =", "lds_granule = 65536\nfamily =", "lds_granule must fit 16 bits"),
        ("family =", 'generic = "any"\nfamily =', "unknown generic target any"),
        ("l2_kib = 1", "l3_kib = 1", "unknown device key l3_kib"),
        ("l2_kib = 1", "", "it needs device.l2_kib"),
        ("l2_kib = 1", 'l2_kib = "1"', "device.l2_kib must be of type int"),
        ("[4, 3, 1]", "[4, 3]", "block_versions must be"),
        ("elf_machine = 1189", "elf_machine = 0x41", "its elf_machine is also that of gfx1100"),
        ("Card 1189", "AMD mi210", "its product is also that of gfx90a"),
    ],
)
def test_faulty_record(old, new, complaint):
    with pytest.raises(TargetError, match=f"^(gfx1189|navi): {complaint}"):
        Targets(SOURCE.read_text() + record(1189).replace(old, new))


@pytest.mark.parametrize("chip", TARGETS.chips.values(), ids=TARGETS.chips)
def test_llvm_agrees_with_the_register_file_and_the_elf_number(chip, tmp_path):
    counts = range(20, 256, 12)
    module = "".join(
        f'define amdgpu_kernel void @k{count}() "amdgpu-flat-work-group-size"="1,256" '
        f'{{ call void asm sideeffect "", "~{{v{count - 1}}}"() ret void }}\n'
        for count in counts
    )
    (tmp_path / "k.ll").write_text(module)
    command = ["llc-22", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip.name}", tmp_path / "k.ll"]
    command += ["-filetype=obj", "-pass-remarks-analysis=kernel-resource-usage"]
    remarks = execute([*command, "-o", tmp_path / "k.o"]).check().stderr
    in_wave64 = 64 // chip.wave_sizes[0]
    total, unit = (chip.numbers[key] * in_wave64 for key in ("vgprs_in_simd", "vgpr_allocation"))
    waves = [min(total // (-(-n // unit) * unit), chip.device["waves_per_simd"]) for n in counts]
    assert list(map(int, re.findall(r"Occupancy \[waves/SIMD\]: (\d+)", remarks))) == waves
    assert (tmp_path / "k.o").read_bytes()[48] == chip.elf_machine  # The low byte of e_flags.


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('target = "gfx90a"', 'target = "gfx900"', "unknown target gfx900"),
        ('target = "gfx90a"', 'family = "cdna2"', "it needs just a target and a device"),
        ("compute_units = 110", "cores = 110", "unknown device key cores"),
        ("compute_units = 110", "vram_mib = 0", "only an APU may have no VRAM"),
        ("Instinct MI250X", "Instinct MI250", "its marketing name makes it MI250"),
        ("device_id = 0x7408", "", "its device_id is also that of gfx90a"),
    ],
)
def test_faulty_product(old, new, complaint):
    with pytest.raises(TargetError, match=f"^MI250X: {complaint}"):
        Targets(SOURCE.read_text().replace(old, new))
