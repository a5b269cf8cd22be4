"""Runs cases: wraps each in code that loads and stores the wave's state, and compares the result.

The wrapper keeps to s84 and above and v120 and above. It leaves the private memory's buffer
resource in s[88:91].
"""

import re
from array import array
from collections import defaultdict
from dataclasses import replace
from functools import cache

from instructions.models.floats import DEFAULT_MODE
from instructions.models.wave import (
    EXEC,
    LANES,
    M0,
    MEMORY,
    MODE,
    SCALAR_NAMES,
    SCC,
    SGPRS,
    VCC,
    Wave,
)

from . import assembler, dialect, machine, nans
from .machine import ENTRY, Launch, Region

# The address of a case's first instruction.
BODY = ENTRY + 8192
INPUT = 0x7F10_0000_0000
OUTPUT = INPUT + 0x10_0000
ROW = 4 * LANES
NEXT_ROW = f"v_add_u32 v127, {ROW}, v127"
WAIT = "s_waitcnt 0"
BATCH, BATCH_LINES = 100, 300
# These depend on where they lie, or would take the rest of a batch to the CPU with them.
ALONE = re.compile(r"pc_b64|s_call|s_rfe|_fork|_join|s_setreg|_format_|image_|smfmac|swmmac|f8f6f4")


def shape(wave):
    """The rows of each kind. In memory they follow one row of scalars."""
    return (
        len(wave.v) // LANES,
        len(wave.a) // LANES,
        len(wave.private) // LANES,
        len(wave.lds) // ROW,
    )


def move_rows(target, rows, loading):
    vgprs, agprs, private, lds = rows
    # For each row and each wave's worth of it: how v125 is written to it, and read from it.
    moves = [[(f"v_mov_b32 v{row}, v125", f"v_mov_b32 v125, v{row}")] for row in range(vgprs)]
    moves += [
        [(f"v_accvgpr_write_b32 a{row}, v125", f"v_accvgpr_read_b32 v125, a{row}")]
        for row in range(agprs)
    ]
    write, read = "scratch_store_dword off, v125, s92", "scratch_load_dword v125, off, s92"
    moves += [[(f"{write} offset:{4 * row}", f"{read} offset:{4 * row}")] for row in range(private)]
    write, read = "ds_write_b32 v126, v125", "ds_read_b32 v125, v126"
    moves += [
        [
            (f"{write} offset:{start}", f"{read} offset:{start}")
            for start in range(ROW * row, ROW * (row + 1), 4 * target.lanes)
        ]
        for row in range(lds)
    ]
    lines = ["s_mov_b32 s92, 0", "v_mov_b32 v127, v126"]
    for pieces in moves:
        lines.append(NEXT_ROW)
        for index, (write, read) in enumerate(pieces):
            place = f"s[96:97] offset:{4 * target.lanes * index}"
            if loading:
                lines += [f"global_load_dword v125, v127, {place}", WAIT, write]
            else:
                lines += [read, WAIT, f"global_store_dword v127, v125, {place}"]
    return "\n".join(lines)


def mode_bits(target):
    """gfx12 has neither DX10_CLAMP nor IEEE."""
    return 8 if target.generation == 12 else 10


def prologue(target, rows, sets_mode):
    scratch = f"""
        {dialect.scratch_setup(target)}
        s_add_u32 s88, s0, {0 if target.architected_scratch else "s11"}
        s_addc_u32 s89, s1, 0
        s_mov_b64 s[90:91], s[2:3]"""
    return f"""
        s_mov_b64 s[98:99], s[6:7] ; The output has a pointer of its own, in the dispatch id.
        s_mov_b64 s[6:7], s[8:9]
        s_mov_b32 s11, s13
        {scratch if rows[2] else ""}
        s_mov_b64 s[96:97], s[4:5]
        v_lshlrev_b32 v126, 2, v0
        {move_rows(target, rows, loading=True)}
        s_load_dwordx16 s[0:15], s[96:97], 0
        s_load_dwordx16 s[16:31], s[96:97], 64
        s_load_dwordx2 vcc, s[96:97], {4 * VCC}
        s_load_dwordx2 s[86:87], s[96:97], {4 * EXEC}
        s_load_dwordx4 s[92:95], s[96:97], {4 * M0}
        {WAIT}
        s_mov_b64 exec, s[86:87]
        s_mov_b32 m0, s92
        s_cmp_lg_u32 s93, 0
        {f"s_setreg_b32 hwreg(HW_REG_MODE, 0, {mode_bits(target)}), s94" if sets_mode else ""}
        s_barrier ; It ends a compiled unit too, so all cases share the code around them."""


def epilogue(target, rows):
    scalars = [*SCALAR_NAMES[:SGPRS], "vcc_lo", "vcc_hi", "s86", "s87", "s92", "s93", "s94"]
    lines = []
    for first in range(0, len(scalars), target.lanes):
        lines.append("v_mov_b32 v124, 0")
        for lane, name in enumerate(scalars[first : first + target.lanes]):
            lines.append(f"v_writelane_b32 v124, {name}, {lane}")
        lines.append(f"global_store_dword v126, v124, s[96:97] offset:{4 * first}")
    return f"""
        s_barrier
        {WAIT}
        s_cselect_b32 s93, 1, 0
        s_mov_b32 s92, m0
        s_getreg_b32 s94, hwreg(HW_REG_MODE, 0, {mode_bits(target)})
        s_mov_b64 s[86:87], exec
        s_mov_b64 exec, -1
        s_mov_b64 s[96:97], s[98:99]
        {chr(10).join(lines)}
        {move_rows(target, rows, loading=False)}
        s_endpgm"""


@cache
def wrapper(target, rows, sets_mode):
    pieces = [prologue(target, rows, sets_mode), epilogue(target, rows)]
    head, tail = assembler.assemble(target, pieces)
    assert len(head) <= BODY - ENTRY
    # The padding is jumped over.
    gap = (BODY - ENTRY - len(head)) // 4 - 1
    (jump,) = assembler.assemble(target, [f"s_branch {gap}"])
    return jump + bytes(4 * gap) + head, tail


def image(wave):
    return b"".join((wave.s.tobytes().ljust(ROW, b"\0"), wave.v, wave.a, wave.private, wave.lds))


def launch_for(target, wave, code, floats=()):
    assert wave.lanes == target.lanes
    # MODE comes from the descriptor in half the cases, and from s_setreg in the rest. The card
    # would leave those to the CPU.
    sets_mode = bool(wave.s[SCC]) and not machine.ON_CARD
    head, tail = wrapper(target, shape(wave), sets_mode)
    state = image(wave)
    regions = [Region(INPUT, state, writable=False), Region(OUTPUT, b"\xa5" * len(state))]
    return Launch(
        head + code + tail,
        regions + ([Region(MEMORY, bytes(wave.memory))] if wave.memory else []),
        arguments=INPUT,
        dispatch_id=OUTPUT,
        user_sgprs=("private_buffer", "arguments", "dispatch_id", "flat_scratch"),
        grid=(target.lanes, 1, 1),
        workgroup=(target.lanes, 1, 1),
        lds_bytes=len(wave.lds),
        private_bytes=4 * len(wave.private) // LANES,
        mode=DEFAULT_MODE if sets_mode else wave.s[MODE],
        floats=floats,
    )


def batch_code(target, texts, waves):
    """Any one of several cases, as s95 says. Each ends in the same MODE, to share what follows."""
    mode = f"hwreg(HW_REG_MODE, 0, {mode_bits(target)})"
    choices = [f"s_cmp_eq_u32 s95, {n}\ns_cbranch_scc1 .Lcase{n}" for n in range(len(texts))]
    bodies = [
        f""".Lcase{number}:
        s_setreg_imm32_b32 {mode}, {wave.s[MODE]}
        s_cmp_lg_u32 s93, 0
        s_barrier
        {text}
        s_getreg_b32 s94, {mode}
        s_setreg_imm32_b32 {mode}, {DEFAULT_MODE}
        s_branch .Ldone"""
        for number, (text, wave) in enumerate(zip(texts, waves, strict=True))
    ]
    ending = re.sub("s_getreg_b32.*", "", epilogue(target, shape(waves[0])))
    parts = [prologue(target, shape(waves[0]), False), *choices, *bodies, ".Ldone:", ending]
    return assembler.assemble(target, ["\n".join(parts)])[0]


def share_kernels(target, texts, waves, launches):
    """The card's compiler takes a third of a second for a kernel, most of it for the wrapper."""
    groups = defaultdict(list)
    for index, (text, wave) in enumerate(zip(texts, waves, strict=True)):
        if not ALONE.search(text):
            groups[shape(wave)].append(index)
    for group in groups.values():
        lines = sum(len(texts[index].splitlines()) for index in group)
        size = min(BATCH, BATCH_LINES * len(group) // lines + 1)
        for batch in (group[first : first + size] for first in range(0, len(group), size)):
            code = batch_code(target, [texts[i] for i in batch], [waves[i] for i in batch])
            for number, index in enumerate(batch):
                state, *others = launches[index].regions
                data = bytearray(state.data)
                data[4 * (M0 + 3)] = number
                regions = [replace(state, data=bytes(data)), *others]
                launches[index] = replace(
                    launches[index], code=code, regions=regions, mode=DEFAULT_MODE
                )


def wave_from(target, outcome, like):
    """What the target lacks is taken from `like`."""
    data, parts, position = outcome.memory[OUTPUT], [], ROW
    for rows in shape(like):
        parts.append(data[position : position + rows * ROW])
        position += rows * ROW
    registers = (array("I", part) for part in (data[: 4 * len(like.s)], *parts[:3]))
    memories = bytearray(parts[3]), bytearray(outcome.memory.get(MEMORY, b""))
    wave = Wave(*registers, *memories, like.lanes)
    wave.s[MODE] |= like.s[MODE] >> mode_bits(target) << mode_bits(target)
    for rows, old in ((wave.v, like.v), (wave.private, like.private)):
        for lane in range(like.lanes, LANES):
            rows[lane::LANES] = old[lane::LANES]
    return wave


def execute(target, texts, waves, may_share=False, run=machine.run):
    """The outcome of each text, run on its wave."""
    codes = assembler.assemble(target, texts)
    each = zip(waves, codes, map(nans.types_in, texts), strict=True)
    launches = [launch_for(target, *parts) for parts in each]
    if may_share:
        share_kernels(target, texts, waves, launches)
    return run(target, launches)


def differences(case, got):
    """One line for each dword that is wrong."""
    before, wanted = case.before, case.after
    if (got.s, got.v, got.a) != (wanted.s, wanted.v, wanted.a):
        for bank, register, dwords, lane, accepts in wanted.tolerances:
            value = got.get(register, lane, dwords, bank)
            if value != wanted.get(register, lane, dwords, bank) and accepts(value):
                wanted.set(register, lane, value, dwords, bank)
    for part in ("s", "v", "a", "private", "lds", "memory"):
        if getattr(got, part) == getattr(wanted, part):
            continue
        words = (memoryview(getattr(wave, part)).cast("B").cast("I") for wave in (got, wanted))
        for index, (actual, expected) in enumerate(zip(*words, strict=True)):
            if actual != expected:
                yield f"{place(before, part, index)} is {actual:08x}, not {expected:08x}"


def place(before, part, index):
    if part == "s":
        inputs = " ".join(f"{word:08x}" for word in before.s[4:8])
        return f"{SCALAR_NAMES[index]} (s[4:7] were {inputs})"
    if part in ("lds", "memory"):
        return f"{part}[{4 * index:#x}]"
    row, lane = divmod(index, LANES)
    inputs = " ".join(f"{before.get(first, lane, 2):016x}" for first in (0, 4, 8, 12))
    return f"{part}{row} of lane {lane} (v[0:1], v[4:5], v[8:9], v[12:13] were {inputs})"


def failures(target, cases):
    """For each case, None or an account of what went wrong."""
    texts, waves = [case.text for case in cases], [case.before for case in cases]
    outcomes = execute(target, texts, waves, may_share=machine.ON_CARD)
    for case, outcome in zip(cases, outcomes, strict=True):
        if outcome.status == "done":
            wrong = list(differences(case, wave_from(target, outcome, case.before)))
        else:
            wrong = [f"{outcome.status}: {outcome.detail} (address {outcome.address:#x})"]
        setting = f"mode {case.before.s[MODE]:#x}, exec {case.before.exec:#x}, {len(wrong)} wrong"
        yield "\n    ".join([f"{case.text}  ; {setting}", *wrong[:2]]) if wrong else None
