"""Whole kernels: what a wave starts with, and how waves and lanes work together."""

import itertools
import math
import struct
import time
from array import array

import pytest

from .harness import dialect, machine
from .harness.kernels import launch, run, words
from .models.wave import MEMORY


def test_user_registers(target):
    text = "\n".join(f"v_writelane_b32 v1, s{index}, {index}" for index in range(8))
    text += "\nv_lshlrev_b32 v0, 2, v0\nglobal_store_dword v0, v1, s[4:5]"
    names = ("packet", "queue", "arguments", "dispatch_id")
    result = run(target, text, 8, user_sgprs=names, grid=(8, 1, 1), workgroup=(8, 1, 1))
    wanted = array("Q", (machine.PACKET, machine.QUEUE, MEMORY, machine.DISPATCH_ID))
    assert result == array("I", wanted.tobytes()).tolist()


@pytest.mark.parametrize(
    ("grid", "workgroup"),
    [
        ((200, 1, 1), (128, 1, 1)),
        ((13, 11, 7), (5, 6, 3)),
        ((32, 32, 2), (32, 32, 1)),
        ((1, 1, 3), (1, 1, 1)),
    ],
)
def test_each_work_item_runs_once(target, grid, workgroup):
    text = dialect.entry(target, 2) + "v_mov_b32 v2, 0\n"
    for axis in (2, 1, 0):
        text += f"""
            v_bfe_u32 v1, v0, {10 * axis}, 10
            s_mul_i32 s8, s{2 + axis}, {workgroup[axis]}
            v_mul_u32_u24 v2, {grid[axis]}, v2
            v_add3_u32 v2, v2, v1, s8
        """
    text += "v_lshlrev_b32 v2, 2, v2\nv_add_u32 v0, 1, v0\nglobal_atomic_add v2, v0, s[0:1]"
    wanted = [
        1 + (x % workgroup[0] | y % workgroup[1] << 10 | z % workgroup[2] << 20)
        for z, y, x in itertools.product(*map(range, reversed(grid)))
    ]
    assert run(target, text, math.prod(grid), grid=grid, workgroup=workgroup) == wanted


@pytest.mark.parametrize("size", [65, 256, 1024])
def test_barriers_order_the_waves(target, size):
    """Five times, each work-item adds the value of the one that mirrors it, and doubles its own."""
    text = f"""
        v_lshlrev_b32 v1, 2, v0
        v_sub_u32 v2, {4 * size - 4}, v1
        s_mov_b32 s8, 5
    1:  ds_write_b32 v1, v0
        s_waitcnt 0
        s_barrier
        ds_read_b32 v3, v2
        s_waitcnt 0
        s_barrier
        v_lshl_add_u32 v0, v0, 1, v3
        s_sub_u32 s8, s8, 1
        s_cmp_lg_u32 s8, 0
        s_cbranch_scc1 1b
        global_store_dword v1, v0, s[0:1]"""
    wanted = list(range(size))
    for _ in range(5):
        wanted = [2 * own + other for own, other in zip(wanted, reversed(wanted), strict=True)]
    assert (
        run(target, text, size, grid=(size, 1, 1), workgroup=(size, 1, 1), lds_bytes=4 * size)
        == wanted
    )


def test_lds_address_that_is_negative_before_its_offset(target):
    text = """
        v_lshlrev_b32 v1, 2, v0
        v_add_u32 v2, -20, v1
        ds_write_b32 v2, v0 offset:28
        ds_read_b32 v3, v2 offset:24
        ds_read_b32 v4, v1 offset:8
        s_waitcnt 0
        v_lshl_or_b32 v3, v4, 8, v3
        global_store_dword v1, v3, s[0:1]"""
    result = run(target, text, target.lanes, lds_bytes=512)
    assert result[1:] == [lane << 8 | lane - 1 for lane in range(1, target.lanes)]


def two_waves(target, after_barrier):
    """LDS holds each wave's number plus 1. Gives what each wave then has in v3."""
    text = f"""
        v_lshrrev_b32 v1, {target.lanes.bit_length() - 1}, v0
        v_add_u32 v3, 1, v1
        v_lshlrev_b32 v1, 2, v1
        v_mov_b32 v2, 0
        ds_write_b32 v1, v3
        s_waitcnt 0
        s_barrier
        {after_barrier}
        s_waitcnt 0
        global_store_dword v1, v3, s[0:1]"""
    size = (2 * target.lanes, 1, 1)
    return run(target, text, 3, grid=size, workgroup=size, lds_bytes=8)


def in_first_waves(target, count, text):
    saved = "s[8:9]" if target.lanes == 64 else "s8"
    return f"""
        v_cmp_gt_u32 vcc, {4 * count}, v1
        s_and_saveexec_b{target.lanes} {saved}, vcc
        s_cbranch_execz 1f
        {text}
    1:  s_or_b{target.lanes} exec, exec, {saved}
    """


LOAD_ZERO = "global_load_dword v4, v2, s[0:1] offset:8\ns_waitcnt 0\n"


@pytest.mark.parametrize("guarded", [False, True])
def test_first_wave_replaces_what_all_have_just_read(target, guarded):
    """A race, which hardware's latency decides so."""
    read = "ds_read_b32 v3, v2\n"
    text = (in_first_waves(target, 2, read) if guarded else read) + LOAD_ZERO
    assert two_waves(target, text + in_first_waves(target, 1, "ds_write_b32 v2, v4")) == [1, 1, 0]


def test_first_wave_reads_while_the_others_load(target):
    """Likewise."""
    text = in_first_waves(target, 1, "ds_read_b32 v3, v2 offset:4") + LOAD_ZERO
    assert two_waves(target, text + "ds_write_b32 v1, v4") == [2, 2, 0]


def test_barrier_does_not_wait_for_ended_waves(target):
    text = """
        v_readfirstlane_b32 s8, v0
        s_bitcmp1_b32 s8, 6
        s_cbranch_scc0 1f
        s_endpgm
    1:  s_barrier
        v_lshlrev_b32 v1, 2, v0
        global_store_dword v1, v0, s[0:1]"""
    wanted = [0 if item & 64 else item for item in range(256)]
    assert run(target, text, 256, grid=(256, 1, 1), workgroup=(256, 1, 1)) == wanted


def test_a_selected_one_is_converted_as_a_subnormal_half(target):
    text = """
        v_mov_b32 v1, 0
        s_cmp_lg_u64 s[0:1], 0
        s_cselect_b32 s4, 1, 0
        v_cvt_f32_f16 v2, s4
        global_store_dword v1, v2, s[0:1]"""
    assert struct.pack("I", *run(target, text, 1)) == struct.pack("f", 2**-24)


@pytest.mark.parametrize("load", ["sbyte", "sshort"])
def test_extended_sign_is_converted_as_unsigned(target, load):
    text = f"""
        v_mov_b32 v1, 0
        v_mov_b32 v2, -2
        global_store_dword v1, v2, s[0:1]
        s_waitcnt 0
        global_load_{load} v2, v1, s[0:1]
        s_waitcnt 0
        v_cvt_f64_u32 v[4:5], v2
        v_cvt_f32_u32 v6, v2
        global_store_dwordx3 v1, v[4:6], s[0:1]"""
    assert struct.pack("3I", *run(target, text, 3)) == struct.pack("df", 2**32 - 2, 2**32 - 2)


@pytest.mark.parametrize("pause", ["s_sleep 1", "s_nop 0"])
def test_wave_that_polls_lets_another_run(target, pause):
    """The waves take their turns from the last to the first."""
    text = f"""
        v_lshrrev_b32 v1, {target.lanes.bit_length() - 1}, v0
        v_sub_u32 v1, 3, v1
        v_mov_b32 v2, 0
    1:  {pause}
        global_load_dword v3, v2, s[0:1] glc
        s_waitcnt 0
        v_cmp_ne_u32 vcc, v3, v1
        s_cbranch_vccnz 1b
        v_add_u32 v3, 1, v3
        global_store_dword v2, v3, s[0:1]"""
    size = 4 * target.lanes, 1, 1
    assert run(target, text, 1, grid=size, workgroup=size) == [4]


@pytest.mark.parametrize(
    "exchange",
    [
        "ds_write_b32 v1, v0\nds_read_b32 v3, v2",
        "global_store_dword v1, v0, s[0:1]\nglobal_load_dword v3, v2, s[0:1]",
    ],
)
def test_lanes_exchange_without_a_barrier(target, exchange):
    text = f"""
        v_lshlrev_b32 v1, 2, v0
        v_xor_b32 v2, {4 * target.lanes - 4}, v1
        {exchange}
        s_waitcnt 0
        global_store_dword v1, v3, s[0:1]"""
    assert run(target, text, target.lanes, lds_bytes=256) == list(reversed(range(target.lanes)))


@pytest.mark.parametrize(
    "atomic", ["ds_add_rtn_u32 v3, v2, v1", "global_atomic_add v3, v2, v1, s[0:1] offset:256 glc"]
)
def test_colliding_atomics_each_see_another_value(target, atomic):
    text = f"""
        v_mov_b32 v1, 1
        v_mov_b32 v2, 0
        ds_write_b32 v2, v2
        {atomic}
        v_lshlrev_b32 v0, 2, v0
        s_waitcnt 0
        global_store_dword v0, v3, s[0:1]"""
    assert sorted(run(target, text, 65, lds_bytes=4)[: target.lanes]) == list(range(target.lanes))


def test_message_raises_an_interrupt(target):
    (outcome,) = machine.run(
        target, [launch(target, "s_mov_b32 m0, 0x5a\ns_sendmsg sendmsg(MSG_INTERRUPT)", 1)]
    )
    assert (outcome.status, outcome.interrupts, outcome.last_payload) == ("done", 1, 0x5A)


@pytest.mark.parametrize("end", ["s_endpgm_saved", "s_setkill 1"])
def test_other_ends_of_a_wave(target, end):
    store = "v_mov_b32 v0, 0\nv_mov_b32 v1, 1\nglobal_store_dword v0, v1, s[0:1] offset:"
    assert run(target, f"s_setkill 0\n{store}0\n{end}\n{store}4", 2) == [1, 0]


def clocks(target):
    """Code that reads a clock into s[8:9], how many bits it gives, and its rate."""
    shader, wall = machine.SHADER_CLOCK_HZ, machine.WALL_CLOCK_HZ
    if target.generation < 11:
        return [("s_memtime s[8:9]", 64, shader), ("s_memrealtime s[8:9]", 64, wall)]
    return [
        ("s_sendmsg_rtn_b32 s8, sendmsg(MSG_RTN_GET_REALTIME)", 32, wall),
        ("s_sendmsg_rtn_b64 s[8:9], sendmsg(MSG_RTN_GET_REALTIME)", 64, wall),
        *[("s_getreg_b32 s8, hwreg(29)\ns_getreg_b32 s9, hwreg(30)", 64, shader)]
        * (target.generation == 12),
    ]


def test_clocks_follow_host_time(target):
    store = "s_waitcnt 0\nv_mov_b32 v2, s8\nv_mov_b32 v3, s9\nv_mov_b32 v0, 0\n"
    store += "global_store_dwordx2 v0, v[2:3], s[0:1]"
    for (clock, bits, rate), path in itertools.product(clocks(target), machine.paths()):
        kernel = launch(target, f"{clock}\n{store}", 2)
        start = time.monotonic_ns() * rate // 10**9 - 1
        low, high = words(*machine.run_on(path, target, [kernel]))
        assert (
            (high << 32 | low) - start
        ) % 2**bits <= time.monotonic_ns() * rate // 10**9 + 1 - start
