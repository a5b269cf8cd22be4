"""Compares the decoder and disassembler with llvm-mc, in every family."""

import pytest

from harness import CHECKOUT, ONE_OF_EACH_FAMILY, TARGETS, build_native
from isa import agreement, formats, llvm_mc, samples
from isa.agreement import differences, show
from isa_model import Table

INSTINCT = [(target, 64) for target in ONE_OF_EACH_FAMILY if target in TARGETS.groups["gfx9"]]
RADEON = [(target, 32) for target in ONE_OF_EACH_FAMILY if target in TARGETS.groups["gfx10+"]]
RADEON_WAVE64 = [(target, 64) for target, _ in RADEON]


def on(machines):
    return pytest.mark.parametrize("machine", machines, ids="{0[0]}-wave{0[1]}".format)


@pytest.fixture(scope="module")
def table():
    return Table(CHECKOUT / "src" / "isa")


@pytest.fixture(scope="module")
def tool():
    return build_native("isa_disassemble", "address") / "tests" / "isa" / "isa_disassemble"


def report(problems):
    assert not problems, f"{len(problems)} problems:\n" + "\n".join(problems[:40])


def emitted(machine, texts):
    """Of {words: text}, the words that LLVM's assembler gives back."""
    assembled = llvm_mc.assemble(machine, list({text for text in texts.values() if text}))
    return {words for words, text in texts.items() if assembled.get(text) == words}


def compare(tool, machine, encodings):
    """Requires LLVM's text where both accept the words, and acceptance of all it would emit.

    Returns the texts that agree.
    """
    encodings = list(dict.fromkeys(encodings))
    ours = agreement.decode(tool, machine, encodings)
    theirs = llvm_mc.disassemble(machine, encodings)
    rejected = {
        words: text
        for words, text in theirs.items()
        if text and words not in ours and "src_lds_direct" not in text  # It is for pixel shaders.
    }
    wanted = [f"{show(words)}: rejected {theirs[words]}" for words in emitted(machine, rejected)]
    report(differences(ours, theirs) + sorted(wanted))
    return {words: text for words, (_, text) in ours.items() if theirs[words]}


def rows_in_forms(table, machine):
    target, wave_size = machine
    for form, rows in table.forms[target]:
        is_only_named = table.encodings[form.encoding]["family"] in ("image", "graphics")
        if not is_only_named and not ("dual" in form.fields and wave_size == 64):
            yield from ((form, row, samples.usual_values(table, form, row)) for row in rows)


def depends_on_wave_size(row):
    return "spread" in row.flags or any(operand.type == "mask" for operand in row.operands)


@on(INSTINCT + RADEON + RADEON_WAVE64)
def test_every_row_round_trips_in_every_form(table, tool, machine):
    names = {
        samples.encode(form, row, usual): f"{row.name} as {form.name}"
        for form, row, usual in rows_in_forms(table, machine)
        # The text of v_nop and its kin does not say which form they are in.
        if row.operands or form.suffix not in ("_e64", "_sdwa")
        if machine not in RADEON_WAVE64 or depends_on_wave_size(row)
    }
    returned = emitted(machine, compare(tool, machine, names))
    report([f"{show(words)}: {name}" for words, name in names.items() if words not in returned])


@on(INSTINCT + RADEON)
def test_every_row_agrees_with_each_modifier_and_kind_of_source(table, tool, machine):
    """Under SDWA and DPP, one row stands for those with the same operands and flags."""
    cases = {
        (form.name, row.operands, row.flags, form.suffix.endswith(("sdwa", "dpp")) or row.name): (
            form,
            row,
            usual,
        )
        for form, row, usual in rows_in_forms(table, machine)
    }
    encodings = [words for case in cases.values() for words in samples.variations(*case)]
    assert len(compare(tool, machine, encodings)) > len(encodings) // 3


@on(INSTINCT + RADEON)
def test_every_opcode_that_llvm_knows_has_a_row(table, tool, machine):
    encodings = list(dict.fromkeys(formats.every_opcode(machine[0])))
    ours = agreement.decode(tool, machine, encodings)
    theirs = llvm_mc.disassemble(machine, encodings)
    report(differences(ours, theirs))

    def forms(texts):
        return {part.split()[0] for text in texts if text for part in text.split("::")}

    their_forms = forms(theirs.values())
    if (
        machine[0] in TARGETS.groups["cdna1"]
    ):  # LLVM reads DPP on doubles here too, but only gfx90a brought it.
        their_forms = {name for name in their_forms if not ("64_" in name and "_dpp" in name)}
    report(sorted(forms(text for _, text in ours.values()) ^ their_forms))
    names = {row.name for row in table.rows_of(machine[0])}
    report(sorted(names - their_forms - {name.removesuffix("_e32") for name in their_forms}))


@pytest.mark.parametrize("target", [gpu for gpu in TARGETS.chips if gpu not in ONE_OF_EACH_FAMILY])
def test_llvm_gives_a_chip_the_instructions_of_its_family(target):
    encodings = list(dict.fromkeys(formats.every_opcode(target)))
    wave_size = TARGETS.chips[target].wave_sizes[0]
    own, first = (
        llvm_mc.disassemble((gpu, wave_size), encodings)
        for gpu in (target, TARGETS.first_in_family[target])
    )
    report([f"{show(words)}: {own[words]}" for words in encodings if own[words] != first[words]])


FIELDS = [
    *(
        (mnemonic, "vop1", "src0", range(512))
        for mnemonic in ("v_mov_b32", "v_rcp_f16", "v_rcp_f64", "v_cvt_f16_u16", "v_cvt_f32_bf16")
    ),
    ("s_mov_b64", "sop1", "src0", range(256)),
    ("s_load_dwordx8", "smem", "sdst", range(128)),
    ("s_load_dword", "smem", "soffset", range(128)),
    *(
        (mnemonic, "vop3p", "src1", range(255))
        for mnemonic in ("v_pk_add_f16", "v_pk_add_u16", "v_pk_add_f32", "v_dot2_f32_bf16")
    ),
    ("v_mov_b32", "vop1_dpp", "dpp_control", range(512)),
    ("v_bitop3_b32", "bitop", "imm", range(256)),
    ("s_sendmsg", "sopp", "imm", range(1 << 11)),
    ("s_waitcnt", "sopp", "imm", [*range(0, 1 << 16, 61), 0xCF7F, 0xFF7F, 0xFFF7]),
    ("s_waitcnt_depctr", "sopp", "imm", [*range(0, 1 << 16, 61), 0xFF9F]),
    ("s_delay_alu", "sopp", "imm", range(0, 1 << 11, 3)),
    ("s_version", "sopk", "imm", [bits << 12 | n for bits in range(16) for n in range(11)]),
    ("s_getreg_b32", "sopk", "imm", [*range(0xF800, 0xF840), *range(0, 1 << 16, 521)]),
    ("s_set_gpr_idx_mode", "sopp", "imm", range(32)),
    ("ds_swizzle_b32", "ds", "offset", [*range(0x1F, 1 << 15, 1 << 10), *range(0, 1 << 16, 37)]),
    ("tbuffer_load_format_x", "mtbuf", "data_format", range(128)),
    ("tbuffer_load_format_x", "mtbuf", "number_format", range(8)),
    *(
        (mnemonic, "global", "hint", range(8))
        for mnemonic in ("global_load_dword", "global_store_dword", "global_atomic_add")
    ),
]


def test_each_of_those_fields_is_on_some_target(table):
    """The next test passes over the fields that its target lacks, and so would a misspelt one."""
    known = {
        (row.mnemonic, form.name, field)
        for machine in INSTINCT + RADEON
        for form, row, _ in rows_in_forms(table, machine)
        for field in form.fields
    }
    assert [entry[:3] for entry in FIELDS if entry[:3] not in known] == []


@on(INSTINCT + RADEON)
def test_all_values_of_the_fields_that_have_a_notation(table, tool, machine):
    cases = {
        (row.mnemonic, form.name): (form, row, usual)
        for form, row, usual in rows_in_forms(table, machine)
    }
    encodings = []
    for mnemonic, form_name, field, values in FIELDS:
        form, row, usual = cases.get((mnemonic, form_name), (None, None, None))
        if form and field in form.fields:
            scopes = [{"scope": scope} for scope in range(4)] if field == "hint" else [{}]
            changes = [scope | {field: value} for scope in scopes for value in values]
            encodings += [samples.encode(form, row, usual | change) for change in changes]
    assert len(compare(tool, machine, encodings)) > len(encodings) // 2


@on([("gfx1201", 32)])
def test_scalar_literals_that_could_be_inline(tool, machine):
    """In s_cmp_neq_f16, s_ceil_f16 and s_add_f16."""
    encodings = [(op, bits) for op in (0xBF5DFF09, 0xBE806BFF, 0xA480FF09) for bits in (1, 0x3C00)]
    assert len(compare(tool, machine, encodings)) == len(encodings)


@on(INSTINCT + RADEON + RADEON_WAVE64)
def test_random_words_are_safe_and_agree_where_both_accept(tool, machine):
    decoded = agreement.decode(tool, machine, list(formats.random_words(machine[0], 15_000)))
    ours = {words[:count]: (count, text) for words, (count, text) in decoded.items()}
    theirs = llvm_mc.disassemble(machine, list(ours))
    report(differences(ours, theirs))
    assert sum(text is not None for text in theirs.values()) > 1500
