"""The generator refuses a faulty row, and says where it is."""

import shutil

import pytest

from harness import CHECKOUT
from isa_forms import TableError
from isa_model import Table

GOOD_ROW = "v_add_f32 vop2 gfx9=1 f32 <- f32 f32 | e64"


def load(folder, row):
    for name in ("encodings.toml", "forms.toml", "renames.txt"):
        shutil.copy(CHECKOUT / "src" / "isa" / name, folder)
    (folder / "instructions").mkdir()
    (folder / "instructions" / "rows.txt").write_text(f"{GOOD_ROW}\n{row}\n")
    return Table(folder)


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("v_x vop9 gfx9=2", "unknown encoding vop9"),
        ("v_x vop2 gfx2=2", "unknown group gfx2"),
        ("v_x vop2 gfx90a=2", "unknown group gfx90a"),
        ("v_x vop2 gfx9=vop9:2", "unknown encoding vop9"),
        ("v_x vop2 gfx9=2 | gfx2:dpp", "unknown group gfx2"),
        ("v_x vop2 gfx9=2/vopd:2", "no form takes v_x"),
        ("v_x vop2 gfx9=2 | fast", "unknown flag fast"),
        ("v_x vop2 gfx9=2 f31 <-", "unknown type f31"),
        ("v_x vop2 gfx9=2 f32 f32", "operands need a <-"),
        ("v_x vop1 gfx9=2 f32 <- f32 f32", "no known role"),
        ("v_x vop1 gfx9=2 f32 <- src1:f32", "has no src1"),
        ("v_x vop2 gfx9=64", "does not fit"),
        ("v_add_f32 vop2 gfx9=2", "repeats rows.txt:1"),
        ("v_x vop2 gfx9=1", "overlaps rows.txt:1"),
        ("v_x vop3 gfx9=257", "overlaps rows.txt"),
    ],
)
def test_faulty_row(tmp_path, row, complaint):
    with pytest.raises(TableError, match=rf"rows.txt:\d: .*{complaint}"):
        load(tmp_path, row)


@pytest.mark.parametrize(
    ("opcodes", "expected"),
    [
        ("gfx9=2", [("vop2", 2)]),
        ("gfx9=2,cdna2+=vop3:600", [("vop3", 600)]),
        ("gfx9=2/vop3:600", [("vop2", 2), ("vop3", 600)]),
        ("gfx9=2,cdna2=-", []),
    ],
)
def test_a_later_opcode_overrides_an_earlier_one(tmp_path, opcodes, expected):
    rows = load(tmp_path, f"v_x vop2 {opcodes}").rows
    found = [row for row in rows if (row.mnemonic, row.target) == ("v_x", "gfx90a")]
    assert [(row.encoding, row.opcode) for row in found] == expected
