"""Litmus tests of the order between waves. Each answer is worked out from the stated schedule.

Four waves run, and their first lanes report. Memory is a row of cells that start as 0.
"""

import re

import pytest

from .harness.kernels import run
from .harness.targets import Target

WAVES = 4
CELLS = 8
# s8 is the wave's number, v1 is that plus 1, and the wave reports v3. v4, v5 and v6 are the places
# of cell 0, of the cell with the wave's number, and of the one after that.
START = """
    v_lshrrev_b32 v1, {shift}, v0
    v_readfirstlane_b32 s8, v1
    v_lshlrev_b32 v5, 2, v1
    v_add_u32 v6, 4, v5
    v_add_u32 v1, 1, v1
    v_mov_b32 v3, 0
    v_mov_b32 v4, 0
    store v5, v4
    store v5, v4 offset:16
    s_barrier
"""
END = f"global_store_dword v5, v3, s[0:1] offset:{4 * CELLS}"
# What the four verbs stand for, with their first two operands.
SPACES = {
    "lds": {
        "load": "ds_read_b32 {}, {}",
        "poll": "ds_read_b32 {}, {}",
        "store": "ds_write_b32 {}, {}",
        "add": "ds_add_rtn_u32 {}, {}, v1",
    },
    "global": {
        "load": "global_load_dword {}, {}, s[0:1]",
        "poll": "global_load_dword {}, {}, s[0:1] glc",
        "store": "global_store_dword {}, {}, s[0:1]",
        "add": "global_atomic_add {}, {}, v1, s[0:1] glc",
    },
}


def in_wave(number, text, label=9):
    return f"s_cmp_lg_u32 s8, {number}\ns_cbranch_scc1 {label}f\n{text}\n{label}:\n"


def times(count, text):
    return f"""s_mov_b32 s9, {count}
    8:  {text}
        s_sub_u32 s9, s9, 1
        s_cmp_lg_u32 s9, 0
        s_cbranch_scc1 8b\n"""


# Adds the wave's number plus 1 to cell 0 as a decimal digit, so that it records who came when.
SIGN = "load v2, v4\nv_mul_u32_u24 v2, 10, v2\nv_add_u32 v2, v1, v2\nstore v4, v2"
READ_OUT = "s_barrier\nload v3, v4"

LITMUS = {
    "load then store": ("load v3, v5\nstore v6, v1", [0, 0, 0, 0]),
    "load then store, downwards": ("load v3, v6\nstore v5, v1", [0, 0, 0, 0]),
    "store then load": ("store v5, v1\nload v3, v6", [2, 3, 4, 0]),
    "store then load, downwards": ("store v6, v1\nload v3, v5", [0, 1, 2, 3]),
    "store then store": ("store v5, v1\nstore v6, v1\ns_barrier\nload v3, v5", [1, 1, 2, 3]),
    "store then store, downwards": (
        "store v6, v1\nstore v5, v1\ns_barrier\nload v3, v6",
        [2, 3, 4, 4],
    ),
    "the highest wave wins a store": ("store v4, v1\nload v3, v4", [4, 4, 4, 4]),
    "a sum without atomics loses updates": (f"{SIGN}\n{READ_OUT}", [4, 4, 4, 4]),
    "atomics go by ascending wave": ("s_mov_bmask exec, 1\nadd v3, v4", [0, 1, 3, 6]),
    "atomic then atomic": ("s_mov_bmask exec, 1\nadd v2, v4\nadd v3, v4", [10, 11, 13, 16]),
    "the others wait at a join": (in_wave(3, "store v4, v1") + "load v3, v4", [4, 4, 4, 4]),
    "waves are in step after a join": (
        in_wave(1, "store v4, v4") + "store v5, v1\nload v3, v6",
        [2, 3, 4, 0],
    ),
    "all load before a branch": ("load v3, v4\n" + in_wave(0, "store v4, v1"), [0, 0, 0, 0]),
    "a join under EXEC": (
        """v_cmp_eq_u32 vcc, 4, v1
        s_and_saveexec_bmask m[10:11], vcc
        s_cbranch_execz 1f
        store v4, v1
    1:  s_or_bmask exec, exec, m[10:11]
        load v3, v4""",
        [4, 4, 4, 4],
    ),
    "the lowest address runs first": (
        "".join(in_wave(number, SIGN) for number in (2, 0, 3, 1)) + "load v3, v4",
        [3142] * 4,
    ),
    "the lowest address is not the first on the path": (
        f"""s_branch 2f
    1:  {SIGN}
        s_branch 3f
    2:  s_cmp_eq_u32 s8, 2
        s_cbranch_scc1 1b
        {in_wave(0, SIGN)}
    3:  load v3, v4""",
        [31] * 4,
    ),
    "a join above its branch waits for it": (
        """s_mov_b32 s9, 3
        s_branch 2f
    1:  load v2, v4
        v_add_u32 v3, v2, v3
        s_sub_u32 s9, s9, 1
        s_cmp_eq_u32 s9, 0
        s_cbranch_scc1 3f
    2:  s_cmp_lg_u32 s8, 0
        s_cbranch_scc1 1b
        v_mov_b32 v2, s9
        store v4, v2
        s_branch 1b
    3:""",
        [3 + 2 + 1] * 4,
    ),
    "a join waits for a branch beyond it": (
        """s_cmp_eq_u32 s8, 2
        s_cbranch_scc1 2f
    1:  load v3, v4
        s_branch 3f
    2:  store v4, v1
        s_branch 1b
    3:""",
        [3] * 4,
    ),
    # Only the first wave keeps reading the same value, since nothing writes cell 0.
    "a cohort gives way as one": (
        times(12, "poll v2, v5\nv_add_u32 v3, v2, v3\nv_mov_b32 v2, s9\nstore v6, v2"),
        [0, *[sum(range(2, 13))] * 3],
    ),
    # Each round hands on 1 more than it took, so three rounds leave at most 3.
    "across a back edge": (
        times(3, "load v3, v5\nv_add_u32 v3, 1, v3\nstore v6, v3"),
        [1, 2, 3, 3],
    ),
    "across a back edge, downwards": (
        times(3, "load v3, v6\nv_add_u32 v3, 1, v3\nstore v5, v3"),
        [3, 3, 2, 1],
    ),
    # Wave n goes round n + 1 times, and the last wave wins each round.
    "waves that leave a loop wait for the rest": (
        f"s_add_u32 s10, s8, 1\n{times('s10', SIGN)}load v3, v4",
        [4444] * 4,
    ),
    "a wave that ends has done its stores in step": (
        "store v5, v1\n" + in_wave(2, "s_endpgm") + "load v3, v6",
        [2, 3, 0, 0],
    ),
    "waves at a barrier hold nobody up": (
        in_wave(0, "s_barrier\ns_branch 1f") + in_wave(3, SIGN) + "s_barrier\n1: load v3, v4",
        [4, 4, 4, 4],
    ),
}


def outcome(target, space, text):
    def spell(match):
        label, verb, first, second, rest = match.groups()
        return f"{label}{SPACES[space][verb].format(first, second)}{rest}\ns_waitcnt 0"

    text = f"{START.format(shift=target.lanes.bit_length() - 1)}{text}\n{END}"
    text = re.sub(r"(?m)^( *(?:\d: +)?)(load|poll|store|add) (v\d), (v\d)(.*)", spell, text)
    size = (WAVES * target.lanes, 1, 1)
    return run(target, text, CELLS + WAVES, grid=size, workgroup=size, lds_bytes=4 * CELLS)[CELLS:]


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("name", LITMUS)
def test_litmus(target, space, name):
    text, wanted = LITMUS[name]
    assert outcome(target, space, text) == wanted


def test_two_addresses_are_two_accesses(target):
    text = "ds_write2_b32 v5, v1, v1 offset1:1\ns_waitcnt 0\ns_barrier\nload v3, v5"
    assert outcome(target, "lds", text) == [1, 1, 2, 3]


def test_waves_that_a_signal_frees_run_before_later_ones():
    text = """s_cmp_eq_u32 s8, 3
        s_cbranch_scc1 1f
        s_barrier
        load v3, v4
        s_branch 2f
    1:  s_barrier_signal -1
        store v4, v1
        s_barrier_wait -1
    2:"""
    assert outcome(Target("gfx1201", 32), "global", text) == [0, 0, 0, 0]


def test_scalar_load_then_store(target):
    text = "s_load_dword s9, s[0:1], 4\ns_waitcnt 0\nv_mov_b32 v3, s9\nstore v6, v1"
    assert outcome(target, "global", text) == [0, 0, 0, 0]


SPINS = {
    "plain": "load v3, v4",
    "coherent": "poll v3, v4",
    "sleeping": "s_sleep 1\nload v3, v4",
    "atomic": "v_mov_b32 v1, 0\nadd v3, v4",
}


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("spin", SPINS)
@pytest.mark.parametrize("setter", [0, WAVES - 1])
def test_spinners_give_way(target, space, spin, setter):
    """The store that they wait for lies at a higher address than their loop."""
    text = f"""s_cmp_eq_u32 s8, {setter}
        s_cbranch_scc1 2f
    1:  {SPINS[spin]}
        v_cmp_eq_u32 vcc, 0, v3
        s_cbranch_vccnz 1b
        s_branch 3f
    2:  store v4, v1
        v_mov_b32 v3, v1
    3:"""
    assert outcome(target, space, text) == [setter + 1] * WAVES


@pytest.mark.parametrize("space", SPACES)
def test_spinners_at_one_address_take_a_lock_in_turn(target, space):
    """Wave n goes on when cell 0 holds 3 - n, so the highest must get out first."""
    text = """s_sub_u32 s9, 3, s8
    1:  s_sleep 1
        poll v3, v4
        v_cmp_ne_u32 vcc, s9, v3
        s_cbranch_vccnz 1b
        v_add_u32 v2, 1, v3
        store v4, v2"""
    assert outcome(target, space, text) == [3, 2, 1, 0]
