"""Sequences in which a shortcut of compiled code could show. Random programs seldom hit them."""

import struct

import pytest

from . import assembler, machine
from .machine import Launch, Region
from .targets import Target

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
}


@pytest.mark.parametrize("name", CASES)
def test_sequence(name):
    text, word = CASES[name]
    launch = Launch(
        *assembler.assemble(GFX90A, [f"{START}\n{text}\ns_endpgm"]),
        [Region(DATA, struct.pack("<64I", *range(100, 164)))],
        arguments=DATA,
        lds_bytes=256,
    )
    (outcome,) = machine.run(GFX90A, [launch])
    assert outcome.status == "done", outcome.detail
    assert list(struct.unpack("<64I", outcome.memory[DATA])) == [word(n) for n in range(64)]
