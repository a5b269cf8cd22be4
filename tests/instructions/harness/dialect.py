"""Tests are written with each instruction's oldest name, and this respells them for a target."""

import re
import sys
from functools import cache

from harness import CHECKOUT

sys.path.append(str(CHECKOUT / "src" / "isa"))
from isa_model import Table

INSTRUCTION = re.compile(
    r"^([ \t]*(?:\d+:[ \t]*)?)([a-z]\w+?)((?:_e32|_e64)?(?:_sdwa|_dpp)?)\b(.*)$", re.MULTILINE
)


@cache
def table():
    return Table(CHECKOUT / "src" / "isa")


def identity(row):
    """Half of a dual instruction counts as one of its own."""
    dual = row.encoding.startswith("vopd")
    return row.mnemonic.replace("v_", "v_dual_", 1) if dual else row.mnemonic


@cache
def names(gpu):
    """What a GPU calls each of its instructions, by oldest name."""
    found = {}
    for row in table().rows_of(gpu):
        found.setdefault(identity(row), row.name)
    return found


def spelling(gpu, mnemonic):
    return names(gpu).get(mnemonic, mnemonic)


@cache
def oldest(gpu, name):
    return next((old for old, new in names(gpu).items() if new == name), name)


def bare_encoding(gpu, mnemonic):
    """The instruction's bits, with every operand field zero."""
    return next(
        form.pattern(row.opcode)[1]
        for form, rows in table().forms[table().first_in_family[gpu]]
        for row in rows
        if row.mnemonic == mnemonic
    )


def coherent(target, mnemonic):
    """What stands for `glc`."""
    if target.generation == 12:
        return "th:TH_ATOMIC_RETURN" if "_atomic_" in mnemonic else "scope:SCOPE_SYS"
    return "sc0" if target.family in ("cdna3", "cdna4") and mnemonic[:2] != "s_" else "glc"


def translate(target, text):
    def respell(match):
        before, mnemonic, suffix, rest = match.groups()
        if mnemonic == "s_barrier" and target.generation == 12:
            return f"{before}s_barrier_signal -1\ns_barrier_wait -1"
        rest = re.sub(r"\bglc\b", coherent(target, mnemonic), rest)
        rest = re.sub(r"(?<=:: )\w+", lambda second: spelling(target.name, second[0]), rest)
        return before + spelling(target.name, mnemonic) + suffix + rest

    return INSTRUCTION.sub(respell, text)


def for_lanes(target, text):
    """Narrows the lane masks of a text that has wave64's: VCC, EXEC and those written m[4:5]."""
    if target.lanes == 64:
        return re.sub(r"\bm\[", "s[", text).replace("_bmask", "_b64")
    text = re.sub(r"\bm\[(\d+):\d+\]", r"s\1", text).replace("_bmask", "_b32")
    return re.sub(r"\b(vcc|exec)\b", r"\1_lo", text)


def entry(target, first):
    """Code that puts the ids where gfx90a has them: packed in v0, and in three scalars."""
    if target.generation == 12:
        return f"""
            s_mov_b32 s{first}, ttmp9
            s_and_b32 s{first + 1}, ttmp7, 0xffff
            s_lshr_b32 s{first + 2}, ttmp7, 16\n"""
    packs = "v_lshl_or_b32 v0, v1, 10, v0\nv_lshl_or_b32 v0, v2, 20, v0\n"
    return "" if target.packed_ids else packs


def scratch_setup(target):
    """Code that sets FLAT_SCRATCH from s[6:7] and s11, where the hardware does not."""
    if target.architected_scratch:
        return ""
    if target.generation == 9:
        return "s_add_u32 flat_scratch_lo, s6, s11\ns_addc_u32 flat_scratch_hi, s7, 0"
    return """
        s_add_u32 s6, s6, s11
        s_addc_u32 s7, s7, 0
        s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6
        s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7"""
