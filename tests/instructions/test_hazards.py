"""Sequences in which a shortcut of compiled code could show. Random programs seldom hit them."""

import struct

import pytest

from .harness import assembler, machine
from .harness.machine import Launch, Region
from .harness.targets import Target

GFX90A = Target("gfx90a")
DATA = 0x7F30_0000_0000
# Word n of the data starts as n + 100, and v1 is the offset of the lane's own.
START = "v_lshlrev_b32 v1, 2, v0\nv_mov_b32 v2, 0"
STORE = "global_store_dword v1, v3, s[0:1]"
# By name: the code, and what it leaves in a lane's word.
CASES = {
    "store with no lane": (f"v_mov_b32 v3, 7\ns_mov_b64 exec, 0\n{STORE}", lambda n: n + 100),
    "broadcast load before a store": (
        f"""ds_write_b32 v1, v0
        ds_read_b32 v3, v2 offset:20
        ds_write_b32 v1, v1
        v_add_u32 v3, v3, v0
        {STORE}""",
        lambda n: n + 5,
    ),
    "inactive lane under two writes": (
        f"""v_mov_b32 v3, 0
        s_mov_b64 exec, 1
        s_barrier
        v_writelane_b32 v3, 9, 40
        v_add_u32 v3, 1, v0
        v_cmp_eq_u32 vcc, 1, v3
        s_bcnt1_i32_b64 s4, vcc
        v_mov_b32 v3, s4
        s_mov_b64 exec, -1
        {STORE}""",
        lambda n: {0: 1, 40: 9}.get(n, 0),
    ),
    # The mantissa of 12 is 0.75. Strips that may be skipped broadcast it from memory.
    "uniform result beside a rare case": (
        f"""v_mov_b32 v3, 12
        v_cvt_f32_u32 v3, v3
        s_barrier
        v_readfirstlane_b32 s4, v3
        s_mov_b64 exec, 0xffff
        s_barrier
        v_frexp_mant_f32 v3, s4
        {STORE}""",
        lambda n: 0x3F40_0000 if n < 16 else n + 100,
    ),
}


def words_after(target, text):
    launch = Launch(
        *assembler.assemble(target, [f"{START}\n{text}\ns_endpgm"]),
        [Region(DATA, struct.pack("<64I", *range(100, 164)))],
        arguments=DATA,
        lds_bytes=256,
    )
    (outcome,) = machine.run(target, [launch])
    assert outcome.status == "done", outcome.detail
    return list(struct.unpack("<64I", outcome.memory[DATA]))


@pytest.mark.parametrize("name", CASES)
def test_sequence(name):
    text, word = CASES[name]
    assert words_after(GFX90A, text) == [word(n) for n in range(64)]


@pytest.mark.parametrize(
    ("operands", "text", "word"),
    [
        ("SRC0", "v_max_f32 v3, v4, v4", 0x4000_0000),
        ("SRC1", "v_min_f32 v3, v4, v4", 0x3F80_0000),
        # Each byte is 4 in gfx950's fp8. The results go to v[2:3].
        ("DST", "v_cvt_pk_f32_fp8 v[0:1], v7", 0x4080_0000),
    ],
)
def test_shortcuts_heed_register_indexing(operands, text, word):
    text = f"""v_mov_b32 v3, 0
        v_mov_b32 v4, 2.0
        v_mov_b32 v6, 1.0
        v_mov_b32 v7, 0x4848
        s_set_gpr_idx_on 2, gpr_idx({operands})
        {text}
        s_set_gpr_idx_off
        {STORE}"""
    assert words_after(Target("gfx950"), text) == [word] * 64


def test_a_skipped_branch_leaves_exec_hi_in_wave32():
    text = f"""s_mov_b32 exec_hi, 3
        global_load_dword v4, v1, s[0:1]
        v_cmp_eq_u32 vcc_lo, 0, v4
        s_and_saveexec_b32 s4, vcc_lo
        s_cbranch_execz 1f
        s_mov_b32 exec_hi, 5
        1: s_or_b32 exec_lo, exec_lo, s4
        v_mov_b32 v3, exec_hi
        {STORE}"""
    assert words_after(Target("gfx1030", 32), text) == [3] * 64


def test_a_branch_may_fill_every_register():
    quads = [("v", n) for n in range(4, 128, 4)] + [("a", n) for n in range(0, 128, 4)]
    loads = [f"ds_read_b128 {kind}[{n}:{n + 3}], v2" for kind, n in quads]
    move = {"v": "v_mov_b32", "a": "v_accvgpr_read_b32"}
    sums = [f"{move[kind]} v2, {kind}{n + 1}\nv_add_u32 v3, v3, v2" for kind, n in quads]
    # Only short blocks join a unit under a narrower mask.
    body = [text + "\ns_branch 0" * (i % 10 == 9) for i, text in enumerate(loads + sums)]
    text = """ds_write_b32 v1, v0
        global_load_dword v3, v1, s[0:1]
        v_lshrrev_b32 v2, 8, v3
        v_cmp_lt_u32 vcc, 110, v3
        s_and_saveexec_b64 s[4:5], vcc"""
    wanted = [n + 100 + len(quads) * (n > 10) for n in range(64)]
    assert words_after(GFX90A, "\n".join([text, *body, STORE])) == wanted
