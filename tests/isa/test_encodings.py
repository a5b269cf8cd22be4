"""Compares the decoder and disassembler with llvm-mc."""

import re
import struct
import subprocess

import pytest

import llvm_mc
import samples
from harness import CHECKOUT, build_native
from isa_model import Table


@pytest.fixture(scope="module")
def table():
    return Table(CHECKOUT / "src" / "isa")


@pytest.fixture(scope="module")
def decode():
    """Gives a function from encodings to {words: (word count, text)}, without the illegal ones."""
    tool = build_native("isa_disassemble", sanitize=True) / "tests" / "isa" / "isa_disassemble"

    def run(encodings):
        text = "".join(" ".join(f"{word:x}" for word in words) + "\n" for words in encodings)
        output = subprocess.check_output([tool], input=text, text=True, timeout=120)
        lines = (line.split(" ", 1) for line in output.splitlines())
        return {
            words: (int(count), text)
            for words, (count, text) in zip(encodings, lines, strict=True)
            if count != "0"
        }

    return run


def half_text(number):
    (value,) = struct.unpack("<e", int(number[0], 16).to_bytes(2, "little"))
    return "0.15915494" if number[0] == "0x3118" else str(value)


def same_text(ours, theirs):
    if theirs.startswith("image_"):
        return ours == theirs.split()[0]
    if theirs.startswith("v_ldexp_f16"):
        # Its exponent has 16 bits, but LLVM does not print it like other 16-bit integers.
        return theirs in (ours, re.sub(r"0x[0-9a-f]{4}(?=\)?( |$))", half_text, ours))
    return ours == theirs


def report(problems):
    assert not problems, f"{len(problems)} problems:\n" + "\n".join(problems[:40])


def show(words):
    return " ".join(f"{word:08x}" for word in words)


def differences(ours, theirs):
    return [
        f"{show(words)}: {text} (words: {count}), but LLVM has {theirs[words]}"
        for words, (count, text) in ours.items()
        if theirs.get(words) and not (count == len(words) and same_text(text, theirs[words]))
    ]


def check_both_ways(decode, encodings):
    """Requires LLVM's text where both accept the words, and acceptance of all it would emit.

    Returns the encodings that LLVM's assembler gave back from our text.
    """
    encodings = list(dict.fromkeys(encodings))
    ours, theirs = decode(encodings), llvm_mc.disassemble(encodings)
    report(differences(ours, theirs))
    assembled = llvm_mc.assemble(list({text for text in theirs.values() if text}))
    emitted = {words for words in encodings if assembled.get(theirs[words]) == words}
    report([f"{show(words)}: rejected {theirs[words]}" for words in sorted(emitted - ours.keys())])
    return emitted


def rows_in_forms(table):
    for form in table.forms:
        for row in table.rows_in(form, samples.TARGET):
            if row.encoding != "mimg":
                yield form, row, samples.usual_values(table, form, row)


def test_every_row_round_trips_in_every_form(table, decode):
    names = {
        samples.encode(form, row, usual): f"{row.mnemonic} as {form.name}"
        for form, row, usual in rows_in_forms(table)
        # The text of v_nop and v_clrexcp does not say which form they are in.
        if row.operands or form.suffix not in ("_e64", "_sdwa")
    }
    emitted = check_both_ways(decode, names)
    report([f"{show(words)}: {name}" for words, name in names.items() if words not in emitted])


def test_every_row_agrees_with_each_modifier_and_kind_of_source(table, decode):
    encodings = [words for case in rows_in_forms(table) for words in samples.variations(*case)]
    assert len(check_both_ways(decode, encodings)) > len(encodings) // 2


def test_every_opcode_that_llvm_knows_has_a_row(table, decode):
    encodings = list(dict.fromkeys(samples.every_opcode()))
    ours, theirs = decode(encodings), llvm_mc.disassemble(encodings)
    report(differences(ours, theirs))
    their_forms = {text.split()[0] for text in theirs.values() if text}
    assert {text.split()[0] for _, text in ours.values()} == their_forms
    assert len(their_forms) > len(table.rows)


@pytest.mark.parametrize(
    ("mnemonic", "form_name", "field", "values"),
    [
        *(
            (mnemonic, "vop1", "src0", range(512))
            for mnemonic in ("v_mov_b32", "v_rcp_f16", "v_rcp_f64", "v_cvt_f16_u16")
        ),
        ("s_mov_b64", "sop1", "src0", range(256)),
        ("s_load_dwordx8", "smem", "sdst", range(128)),
        ("v_pk_add_f16", "vop3p", "src1", range(255)),
        ("v_pk_add_u16", "vop3p", "src1", range(255)),
        ("v_pk_add_f32", "vop3p", "src1", range(255)),
        ("v_mov_b32", "vop1_dpp", "dpp_control", range(512)),
        ("s_sendmsg", "sopp", "imm", range(1 << 11)),
        ("s_waitcnt", "sopp", "imm", [*range(0, 1 << 16, 61), 0xCF7F]),
        ("s_getreg_b32", "sopk", "imm", [*range(0xF800, 0xF840), *range(0, 1 << 16, 521)]),
        ("s_set_gpr_idx_mode", "sopp", "imm", range(32)),
        (
            "ds_swizzle_b32",
            "ds",
            "offset",
            [*range(0x1F, 1 << 15, 1 << 10), *range(0, 1 << 16, 37)],
        ),
        ("tbuffer_load_format_x", "mtbuf", "data_format", range(16)),
        ("tbuffer_load_format_x", "mtbuf", "number_format", range(8)),
    ],
)
def test_values_of_a_field(table, decode, mnemonic, form_name, field, values):
    form = next(form for form in table.forms if form.name == form_name)
    row = next(row for row in table.rows if row.mnemonic == mnemonic)
    usual = samples.usual_values(table, form, row)
    assert check_both_ways(decode, [samples.encode(form, row, usual | {field: v}) for v in values])


def test_random_words_are_safe_and_agree_where_both_accept(decode):
    decoded = decode(samples.random_words(60_000))
    ours = {words[:count]: (count, text) for words, (count, text) in decoded.items()}
    theirs = llvm_mc.disassemble(list(ours))
    report(differences(ours, theirs))
    assert sum(text is not None for text in theirs.values()) > 10_000
